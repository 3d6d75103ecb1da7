"""Cleaning and phonetic encoding of text."""

from linkgauge.recordlinkage.preprocessing.cleaning import clean, phonenumbers, value_occurence
from linkgauge.recordlinkage.preprocessing.encoding import phonetic, phonetic_algorithms

__all__ = ["clean", "phonenumbers", "phonetic", "phonetic_algorithms", "value_occurence"]
