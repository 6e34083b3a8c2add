// A lesson's witness: the attempt as a diff, and what the probe saw.

const CONTEXT_LINES = 3;
const SIGNS = { "-": "del", "+": "ins", " ": "span" };
const CAVEATS = {
  earlier: "The function has changed since this was proved. The original is shown as it was then, from git.",
  changed: "The function has changed since this was proved, and the diff is against it as it is now.",
  gone: "The function is gone, so only the attempt is shown.",
};

/** `text`, with the part in which it differs from `other` marked, where the two are mostly alike. */
function marked(text, other) {
  const [own, theirs] = [text, other].map((line) => line.match(/\w+|./gsu) ?? []);
  const most = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === theirs[start]) start++;
  while (start + end < most && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  const parts = [own.slice(0, start), own.slice(start, own.length - end), own.slice(own.length - end)];
  const [before, middle, after] = parts.map((part) => part.join(""));
  return (before + after).trim().length > 3 ? [before, middle && h("mark", middle), after] : text;
}

function diffView(diff) {
  const lines = diff.split("\n");
  const sign = (index) => lines[index]?.[0] ?? " ";
  const runs = [];
  lines.forEach((line, index) => {
    const step = sign(index) === "-" ? 1 : -1;
    const isPair = sign(index) !== " " && sign(index - step) === " " && sign(index + 2 * step) === " ";
    const other = isPair && sign(index + step) !== " " && sign(index + step) !== sign(index) && lines[index + step];
    const text = other ? marked(line.slice(1), other.slice(1)) : line.slice(1);
    const row = h(`${SIGNS[sign(index)] ?? "span"}.line`, text);
    const near = lines.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
    const isFolded = index > 0 && !near.some((one) => /^[-+]/.test(one));
    if (runs.at(-1)?.isFolded !== isFolded) runs.push({ isFolded, rows: [] });
    runs.at(-1).rows.push(row);
  });
  const folded = (rows) => h("details", h("summary", counted(rows.length, "unchanged line")), rows);
  return h("div.diff", runs.map(({ isFolded, rows }) => (isFolded && rows.length > 2 ? folded(rows) : rows)));
}

function evidenceSection(lesson) {
  const proof = lesson.proof;
  if (!proof && !lesson.evidence) return null;
  return section(
    "Evidence",
    proof && "the mistake, against the original",
    proof &&
      h(
        "div.card",
        h("p.bar", functionLink(functionOf(proof.function)), h("del", "− original"), h("ins", "+ attempt")),
        proof.caveat && h("p.caveat", CAVEATS[proof.caveat]),
        diffView(proof.diff),
      ),
    lesson.evidence && h("p.quiet.lines", prose(lesson.evidence)),
  );
}

function proofSection({ proof, origin }) {
  if (!proof) {
    const cause = origin === "person" ? "A person wrote this lesson." : "No run has told a mistake from the original.";
    return section("Proof", "", empty(`${cause} It has no witness, so \`tacitly check\` cannot replay it.`));
  }
  const seen = (kind, label, value) => h(`div.seen.${kind}`, h("span", label), h("pre", value));
  return section(
    "Proof",
    "one probe, run on both",
    h(
      "div.card",
      h("p.bar", functionLink(functionOf(proof.watched)), h("span.name", proof.where)),
      h("div.pair", seen("good", "With the original", proof.expected), seen("bad", "With the attempt", proof.actual)),
      proof.code
        ? h("details.probe", h("summary", "The probe's code"), h("pre", proof.code.trimEnd()))
        : h("p.probe", "The probe is the test ", h("code", proof.probe)),
    ),
  );
}
