// The list at the side: all lessons, or the lessons and functions that hold every word of the query.

const box = document.querySelector("#finder input");
const filter = document.querySelector("#finder select");
const results = document.getElementById("results");

function searchedText(lesson) {
  const places = [lesson, ...lesson.copies].flatMap((note) => [note.id, note.anchor, note.trigger]);
  return [lesson.content, ...places].join(" ").toLowerCase();
}

/** Best first: the whole name, then a match in the title, then one anywhere. Equals keep their order. */
function matching(items, terms, titleOf, textOf) {
  if (!terms.length) return items;
  const ranks = [[], [], []];
  for (const item of items) {
    item.searched ??= textOf(item);
    if (!terms.every((term) => item.searched.includes(term))) continue;
    const title = titleOf(item).toLowerCase();
    const isWhole = `.${title}`.endsWith(`.${terms.join(" ")}`);
    ranks[isWhole ? 0 : terms.every((term) => title.includes(term)) ? 1 : 2].push(item);
  }
  return ranks.flat();
}

function lessonRow(lesson) {
  return h(
    "a.row",
    { href: address("lesson", lesson.id) },
    h("span.title", headline(lesson)),
    h("span.name", lesson.function.name),
    lesson.standing === "active" ? h("span.score", lesson.confidence.toFixed(2)) : badge(lesson.standing),
  );
}

function functionRow(one) {
  return h(
    "a.row",
    { href: address("function", one.id) },
    h("span.title.name", one.name),
    h("span.name", one.path),
    one.told.length > 0 && h("b.dot", { title: "Lessons there" }, `●${lessonsAt(one).length}`),
  );
}

function search() {
  const terms = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  const lessons = matching(byStanding[filter.value] ?? liveLessons, terms, (one) => one.trigger, searchedText);
  const named = terms.length
    ? matching(functions, terms, (one) => one.name, (one) => `${one.id} ${one.summary}`.toLowerCase())
    : [];
  const counts = [terms.length && counted(named.length, "function"), counted(lessons.length, "lesson")];
  document.getElementById("found").textContent = counts.filter(Boolean).join(", ");
  const group = (title, items, row, size) =>
    items.length > 0 && [terms.length > 0 && h("h2", title), paged(h("div"), items, row, size)];
  const silence = terms.length ? "Nothing holds all of those words." : "No lessons to list.";
  results.replaceChildren();
  filled(results, {}, [
    group("Functions", named, functionRow, lessons.length ? 5 : 40),
    group("Lessons", lessons, lessonRow, 40),
    !named.length && !lessons.length && h("p.quiet", silence),
  ]);
  results.scrollTop = 0;
  document.body.classList.toggle("searching", terms.length > 0);
  markCurrent();
}

function markCurrent() {
  for (const link of document.querySelectorAll("nav a, #results a")) {
    link.ariaCurrent = link.hash === (location.hash || "#overview") ? "page" : null;
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const stops = [box, ...results.querySelectorAll("a, button:not([hidden])")];
  const position = stops.indexOf(event.target);
  if (event.key === "/" && position !== 0) {
    box.focus();
    box.select();
  } else if (position >= 0 && event.key === "ArrowDown") stops[position + 1]?.focus();
  else if (position > 0 && event.key === "ArrowUp") stops[position - 1].focus();
  else if (position > 0 && event.key === "Escape") box.focus();
  else if (position === 0 && event.key === "Enter") stops[1]?.click();
  else return;
  event.preventDefault();
}

filter.append(
  h("option", { value: "" }, "Not retired"),
  ...Object.entries(STANDINGS).map(([value, { label }]) => h("option", { value }, label)),
);
box.addEventListener("input", search);
filter.addEventListener("change", search);
document.addEventListener("keydown", onKey);
