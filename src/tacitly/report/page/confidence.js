// A lesson's confidence over time. Every point is a record; nothing is drawn between or before them but a step.

const CHART = { width: 400, height: 132, left: 34, right: 14, top: 10, bottom: 24 };
const MOST_POINTS = 40;
const EVENTS = {
  pass: () => "A task passed",
  fail: () => "A task failed",
  commit: (record) => ["Commit ", h("code", record.commit)],
};

function confidenceChart(lesson) {
  const known = lesson.records.filter((record) => record.value !== null).slice(-MOST_POINTS);
  if (!known.length) return null;
  const start = known[0].event === "commit" ? [] : [{ value: known[0].before, event: "before", time: known[0].time }];
  const points = [...start, ...known, { value: lesson.confidence, event: "now", time: data.time }];
  const floor = Math.max(0, Math.floor(Math.min(data.threshold, ...points.map(({ value }) => value)) * 10 - 1) / 10);
  const { width, height, left, right, top, bottom } = CHART;
  const x = (index) => left + 8 + ((width - left - right - 8) * index) / (points.length - 1);
  const y = (value) => top + ((height - top - bottom) * (1 - value)) / (1 - floor);
  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);
  const level = (value, kind) => [
    svg("path", { class: kind, d: `M${left} ${y(value)}H${width - right}` }),
    label(String(value), left - 6, y(value) + 4, "end"),
  ];
  const steps = points.map(({ value }, index) => (index ? `H${x(index)}V${y(value)}` : `M${x(0)} ${y(value)}`));
  const dot = ({ value, event, time }, index) =>
    svg("circle", { class: event, cx: x(index), cy: y(value), r: 4 }, svg("title", {}, `${value}, ${moment(time)}`));
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The records below, in order" },
    [1, floor].filter((value) => value !== data.threshold).map((value) => level(value, "grid")),
    level(data.threshold, "threshold"),
    svg("path", { class: "steps", d: steps.join("") }),
    points.map(dot),
    label(moment(points[0].time), left, height - 4, "start"),
    label("now", width - right + 4, height - 4, "end"),
  );
}

function confidenceSection(lesson) {
  const row = (record) =>
    h(
      "li",
      h(`span.event.${record.event}`, EVENTS[record.event](record)),
      h("span.quiet", moment(record.time)),
      h("b", record.value?.toFixed(2) ?? h("span.quiet", "not kept")),
    );
  const sources = lesson.sources.map(([id, value]) => `\`${id.split("::").at(-1)}\` (${value.toFixed(2)})`);
  const silence = "Nothing is on record yet: its file is not committed, and no task that it was told in has ended.";
  return section(
    "Confidence",
    `told from ${data.threshold} up`,
    lesson.records.length
      ? h("div.card", confidenceChart(lesson), paged(h("ul.records"), lesson.records.toReversed(), row, 4))
      : empty(`It stands at ${lesson.confidence.toFixed(2)}. ${silence}`),
    sources.length > 1 && h("p.quiet", prose(`Learned independently from ${sources.join(", ")}.`)),
  );
}
