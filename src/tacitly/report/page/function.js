// The page of one function.

const RELATIONS = [
  ["Called by", "incoming", "call"],
  ["Calls", "outgoing", "call"],
  ["Its state is read by", "incoming", "state"],
  ["Reads state written by", "outgoing", "state"],
  ["Its result is used by", "incoming", "result"],
  ["Uses the result of", "outgoing", "result"],
  ["Siblings", "both", "sibling"],
];

const degree = (one) => one.incoming.length + one.outgoing.length;

/** First those that its lessons name, then those that have lessons, then the best connected. */
function neighboursOf(centre) {
  const own = centre.told.filter((note) => note === note.lesson).flatMap((lesson) => lesson.related.map(functionOf));
  const linked = [...centre.told.map((note) => note.lesson), ...centre.namedBy].map((lesson) => lesson.function);
  const named = new Set([...own, ...linked]);
  const known = links(centre);
  const weight = (one) =>
    named.has(one) * 4 + (known.get(one)?.kind !== "sibling") * 2 + (one.told.length > 0) + degree(one) / 1e6;
  const all = [...new Set([...named, ...known.keys()])].filter((one) => one !== centre);
  return all.sort((a, b) => weight(b) - weight(a));
}

function relationList(centre, [title, direction, kind]) {
  const vias = new Map();
  for (const edge of direction === "both" ? [...centre.incoming, ...centre.outgoing] : centre[direction]) {
    const other = edge.source === centre ? edge.target : edge.source;
    if (edgeClass(edge) === kind) vias.set(other, (vias.get(other) ?? new Set()).add(edge.via));
  }
  const row = ([other, via]) =>
    h(
      "li",
      functionLink(other),
      other.told.length > 0 && h("b.dot", { title: "Lessons there" }, `●${lessonsAt(other).length}`),
      h("span.quiet", kind === "state" || kind === "sibling" ? [...via].join(", ") : other.path),
    );
  const rows = [...vias].sort(([a], [b]) => b.told.length - a.told.length);
  return rows.length > 0 && section(title, number(rows.length), paged(h("ul.card.rows"), rows, row, 8));
}

function functionView(id) {
  const one = functionById.get(id);
  if (!one) return missing("function", id);
  const notes = lessonsAt(one);
  const naming = one.namedBy.filter((lesson) => !notes.some((note) => note.lesson === lesson));
  const neighbours = neighboursOf(one);
  const graph = neighbours.length ? drawing(one, neighbours) : empty("No other function is known to be linked to it.");
  const cards = (lessons) => paged(h("div.stack"), lessons, lessonCard, 6);
  return [
    h("p.crumb", "Function in ", h("span.name", one.path, one.line > 0 && `:${one.line}`)),
    h("h1.name", one.name),
    one.summary && h("p.lead", prose(one.summary.replace(/:\w+:`~?/g, "`"))),
    !one.line && h("div.notice", "The code has no such function now."),
    graph && section("Around it", "an arrow leads to what a function depends on", graph),
    section(
      "Lessons",
      notes.length > 0 && number(notes.length),
      notes.length ? cards(notes) : empty("No lesson is anchored here.", one.line > 0 && learnCommand(one)),
    ),
    naming.length > 0 && section("Lessons that name it", number(naming.length), cards(naming)),
    h("div.columns", RELATIONS.map((relation) => relationList(one, relation))),
  ];
}
