//! Reads the fields that `linkgauge.records.kernel` describes.

use numpy::PyArrayMethods;
use pyo3::{exceptions::PyValueError, prelude::*};

use super::{In, text::Text};
use crate::compare::{
    Dictionary, Field, Layout,
    level::{Level, Test},
    spellings::Spellings,
    tags::Tags,
    trigrams::Rarities,
    words::WordTest,
};

fn test(name: &str, threshold: f64) -> PyResult<Test> {
    Ok(match name {
        "equal" => Test::Equal,
        "jaro" => Test::Jaro(threshold),
        "jaro_winkler" => Test::JaroWinkler(threshold),
        "levenshtein" => Test::Levenshtein(threshold as usize),
        "damerau_levenshtein" => Test::DamerauLevenshtein(threshold as usize),
        "cosine" => Test::Cosine(threshold),
        "within" => Test::Within(threshold),
        "within_share" => Test::WithinShare(threshold),
        "difference" => Test::Difference(threshold),
        "percentage_difference" => Test::PercentageDifference(threshold),
        "jaccard" => Test::Jaccard(threshold),
        "date_slip" => Test::DateSlip,
        "date_parts" => Test::DateParts,
        "tagged" => Test::Tagged,
        "swapped" => Test::Swapped,
        "slip" => Test::Slip,
        "distance" => Test::Distance(threshold),
        "all_words" => Test::Words(WordTest::All),
        "same_words" => Test::Words(WordTest::Same),
        "similar_words" => Test::Words(WordTest::Similar),
        "compatible_words" => Test::Words(WordTest::Compatible),
        "shared_words" => Test::Words(WordTest::Shared(threshold as usize)),
        _ => return Err(PyValueError::new_err(format!("unknown test {name}"))),
    })
}

#[derive(FromPyObject)]
struct LevelArguments<'py> {
    test: String,
    threshold: f64,
    part: Option<Text>,
    tags: Option<(In<'py, u32>, In<'py, u32>)>,
}

#[derive(FromPyObject)]
pub struct FieldArguments<'py> {
    columns: Vec<usize>,
    listed: bool,
    swap: Option<usize>,
    levels: Vec<LevelArguments<'py>>,
    values: Text,
    numbers: In<'py, f64>,
    nicknames: Vec<(String, String)>,
    trigrams: Option<Py<TrigramRarities>>,
}

/// Those of a register's values, to weigh any others by.
#[pyclass(frozen, module = "linkgauge.base._core")]
pub struct TrigramRarities(Rarities);

#[pymethods]
impl TrigramRarities {
    #[new]
    fn new(py: Python, values: Text) -> Self {
        // A field's own values also begin with the empty one of `MISSING`.
        Self(py.detach(|| Rarities::new(std::iter::once("").chain(values.values()))))
    }
}

impl FieldArguments<'_> {
    /// Gives the work of making the field, which needs no GIL.
    pub fn read(self) -> PyResult<impl FnOnce() -> Field + Send + use<>> {
        let Self { columns, listed, swap, levels, values, numbers, nicknames, trigrams } = self;
        let (numbers, mut read) = (numbers.to_vec()?, Vec::new());
        for level in levels {
            let tags = level.tags.map(|(seeks, offers)| PyResult::Ok((seeks.to_vec()?, offers.to_vec()?)));
            read.push((test(&level.test, level.threshold)?, level.part, tags.transpose()?));
        }
        Ok(move || {
            let values = &values.values();
            let levels = read.into_iter().map(|(test, part, tags)| Level {
                test,
                part: part.map(|part| Spellings::new(std::iter::once("").chain(part.values()))),
                tags: tags.map(|(seeks, offers)| Tags::new(&seeks, &offers, values.len() + 1)),
            });
            let trigrams = trigrams.as_ref().map(|frozen| &frozen.get().0);
            let dictionary = Dictionary { values, numbers: &numbers, nicknames: &nicknames, trigrams };
            Field::new(Layout { columns, listed, swap }, levels.collect(), dictionary)
        })
    }
}
