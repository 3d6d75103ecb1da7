"use strict";
// Values reach the page only through textContent, so none can become markup.
const byId = (id) => document.getElementById(id);
const { fields, pairs, columns, rows, key } = JSON.parse(byId("content").textContent);
const DECISIONS = ["yes", "no", "unsure"];
const LONGEST_MARKED = 400;

// Only decisions are stored, and never a value. Each reviewer of one browser has their own.
let storing = true;
function stored(name, value) {
  try {
    if (value === undefined) return JSON.parse(localStorage.getItem(`linkgauge ${key} ${name}`));
    localStorage.setItem(`linkgauge ${key} ${name}`, JSON.stringify(value));
  } catch {
    storing = false;
  }
  return null;
}
const fresh = () => ({ at: 0, decisions: pairs.map(() => ""), done: [] });
let reviewer = stored("reviewer") ?? "";
let state = stored(`of ${reviewer}`) ?? fresh();

function element(name, text, className) {
  const made = document.createElement(name);
  made.textContent = text ?? "";
  if (className) made.className = className;
  return made;
}

function row(...cells) {
  const made = element("tr");
  made.append(...cells);
  return made;
}

// For each character of x, whether it is in the longest subsequence that x shares with y.
function shared(x, y) {
  const longest = Array.from({ length: x.length + 1 }, () => new Uint16Array(y.length + 1));
  for (let i = x.length - 1; i >= 0; i--) {
    for (let j = y.length - 1; j >= 0; j--) {
      longest[i][j] = x[i] === y[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const found = x.map(() => false);
  for (let i = 0, j = 0; i < x.length && j < y.length; ) {
    if (x[i] === y[j]) [found[i++], j] = [true, j + 1];
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  // Letters that two unlike values share by chance would only distract.
  return 2 * longest[0][0] > Math.min(x.length, y.length) ? found : x.map(() => false);
}

const isBlank = (value) => !value?.trim();
const differ = (x, y) => !isBlank(x) && !isBlank(y) && x.trim().toLowerCase() !== y.trim().toLowerCase();

function cell(value, other) {
  if (isBlank(value)) return element("td", "missing", "blank");
  if (!differ(value, other)) return element("td", value);
  const [own, theirs] = [value, other].map((text) => [...text].map((letter) => letter.toLowerCase()));
  const same = Math.max(own.length, theirs.length) > LONGEST_MARKED ? [] : shared(own, theirs);
  const made = element("td");
  [...value].forEach((letter, at) => {
    if (at === 0 || same[at] !== same[at - 1]) made.append(element(same[at] ? "span" : "mark"));
    made.lastChild.textContent += letter;
  });
  return made;
}

function showPair({ a, b, others }) {
  const table = element("table");
  table.append(row(element("th"), element("th", a.source), element("th", b.source)));
  fields.forEach((field, at) => {
    const [x, y] = [a.values[at], b.values[at]];
    table.append(row(element("th", field), cell(x, y), cell(y, x)));
    if (differ(x, y)) table.lastChild.className = "differs";
  });
  byId("pair").replaceChildren(table);
  const similar = element("table");
  similar.append(row(element("th"), ...fields.map((field) => element("th", field))));
  for (const other of others) similar.append(row(element("th", other.source), ...other.values.map((x) => cell(x))));
  const heading = others.length ? "Other records that are like one of these" : "No other record is like one of these.";
  byId("others").replaceChildren(element("h2", heading), ...(others.length ? [similar] : []));
}

function show() {
  const decided = state.decisions.filter(Boolean).length;
  const finished = state.at >= pairs.length;
  if (finished) byId("others").replaceChildren();
  else showPair(pairs[state.at]);
  byId("pair").hidden = finished;
  byId("finished").hidden = !finished;
  byId("finished").textContent =
    decided < pairs.length ? "That was the last pair, but some have no decision." : "All done. Download your decisions.";
  byId("place").textContent = `${finished ? "" : `Pair ${state.at + 1} of ${pairs.length}, `}${decided} decided`;
  byId("progress").value = decided;
  for (const decision of DECISIONS) {
    byId(decision).disabled = finished;
    byId(decision).setAttribute("aria-pressed", state.decisions[state.at] === decision);
  }
  byId("undo").disabled = !state.done.length;
  stored(`of ${reviewer}`, state);
  byId("kept").textContent =
    (storing ? "This browser keeps your progress. " : "This browser cannot keep your progress, so download it before you close. ") +
    "The arrow keys move between pairs. The download holds ids and decisions, and no other values.";
}

// Another tab may have decided more. This one stays on the pair that it shows.
function catchUp() {
  if (storing) state = { ...(stored(`of ${reviewer}`) ?? state), at: state.at };
}

function decide(decision) {
  catchUp();
  if (state.at >= pairs.length) return;
  state.done.push([state.at, state.decisions[state.at]]);
  state.decisions[state.at] = decision;
  const next = [state.decisions.indexOf("", state.at), state.decisions.indexOf("")].find((at) => at >= 0);
  state.at = next ?? pairs.length;
  show();
}

function undo() {
  catchUp();
  const [at, before] = state.done.pop() ?? [];
  if (at === undefined) return;
  [state.at, state.decisions[at]] = [at, before];
  show();
}

function move(step) {
  catchUp();
  state.at = Math.min(Math.max(state.at + step, 0), pairs.length);
  show();
}

function toggleOthers() {
  byId("others").hidden = !byId("others").hidden;
  byId("more").setAttribute("aria-expanded", !byId("others").hidden);
}

function download() {
  catchUp();
  // A name that starts with a letter or a digit is no formula to a spreadsheet.
  const name = reviewer.replace(/^[^\p{L}\p{N}]+/u, "");
  const lines = [[...columns, "decision", "reviewer"], ...rows.map((ids, at) => [...ids, state.decisions[at], name])];
  const text = lines.map((cells) => cells.map((x) => `"${x.replaceAll('"', '""')}"`).join(",")).join("\r\n");
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([`\ufeff${text}\r\n`], { type: "text/csv" }));
  link.download = `review-${[name.replace(/[^\p{L}\p{N}]+/gu, "-"), key.slice(0, 6)].filter(Boolean).join("-")}.csv`;
  link.click();
}

const ACTIONS = {
  yes: () => decide("yes"),
  no: () => decide("no"),
  unsure: () => decide("unsure"),
  undo,
  more: toggleOthers,
  download,
};
const KEYS = { y: ACTIONS.yes, n: ACTIONS.no, u: ACTIONS.unsure, z: undo, o: toggleOthers, d: download };
const MOVES = { ArrowLeft: -1, ArrowRight: 1 };

for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener("click", action);
addEventListener("keydown", (event) => {
  if (event.target === byId("reviewer")) {
    if (event.key === "Enter") event.target.blur();
  } else if (event.key in MOVES) {
    move(MOVES[event.key]);
  } else if (!(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) {
    // A key that is held down must not decide pairs unseen.
    KEYS[event.key.toLowerCase()]?.();
  }
});
byId("reviewer").value = reviewer;
byId("reviewer").addEventListener("change", ({ target }) => {
  // Work that had no name yet is this reviewer's. Another's stays theirs.
  const unnamed = reviewer === "";
  reviewer = target.value.trim();
  state = stored(`of ${reviewer}`) ?? (unnamed ? state : fresh());
  if (unnamed) stored("of ", fresh());
  stored("reviewer", reviewer);
  show();
});
addEventListener("beforeunload", (event) => {
  if (!storing && state.done.length) event.preventDefault();
});
show();
