// The data that contents.py wrote, linked up.

const data = JSON.parse(document.getElementById("data").textContent);

/** How a lesson can stand, in the order in which they are listed. */
const STANDINGS = {
  active: { label: "Active", meaning: "told to agents" },
  stale: { label: "Stale", meaning: "their code has changed" },
  doubted: { label: "Doubted", meaning: `confidence under ${data.threshold}` },
  retired: { label: "Retired", meaning: "merged, refuted or withdrawn" },
};

function newFunction([id, line, summary]) {
  const split = id.lastIndexOf("::");
  const [path, name] = split < 0 ? ["", id] : [id.slice(0, split), id.slice(split + 2)];
  return { id, path, name, line, summary, incoming: [], outgoing: [], told: [], namedBy: [] };
}

const functions = data.functions.map(newFunction);
const functionById = new Map(functions.map((one) => [one.id, one]));

/** One that the code no longer has is made up, with no line, so that its lessons still have a place. */
function functionOf(id) {
  if (!functionById.has(id)) functionById.set(id, newFunction([id, 0, ""]));
  return functionById.get(id);
}

for (const [source, target, kind, via] of data.edges) {
  const edge = { source: functions[source], target: functions[target], kind, via };
  edge.source.outgoing.push(edge);
  edge.target.incoming.push(edge);
}

/** The id of a propagated copy leads to its original. */
const lessonById = new Map();

function place(note, lesson) {
  note.standing = note.status === "active" && note.confidence < data.threshold ? "doubted" : note.status;
  note.function = functionOf(note.anchor);
  note.lesson = lesson;
  lessonById.set(note.id, lesson);
  if (note.standing !== "retired") note.function.told.push(note);
}

for (const lesson of data.lessons) {
  Object.assign(lesson, { copies: [], deliveries: 0, catches: [] });
  place(lesson, lesson);
  if (lesson.standing !== "retired") for (const id of lesson.related) functionOf(id).namedBy.push(lesson);
}
for (const copy of data.copies) {
  place(copy, lessonById.get(copy.of));
  if (copy.standing !== "retired") copy.lesson.copies.push(copy);
}
for (const [id, count] of data.delivered.by_lesson) lessonById.get(id).deliveries += count;
for (const found of data.checks.catches) lessonById.get(found.id)?.catches.push(found);

const byStanding = Object.fromEntries(Object.keys(STANDINGS).map((standing) => [standing, []]));
for (const lesson of data.lessons.toSorted((a, b) => b.confidence - a.confidence)) {
  byStanding[lesson.standing].push(lesson);
}
const liveLessons = [...byStanding.active, ...byStanding.stale, ...byStanding.doubted];

/** Each lesson once, though a function may hold several copies of it. */
const lessonsAt = (one) => [...new Map(one.told.toReversed().map((note) => [note.lesson, note])).values()].reverse();
