// Shows the view that the address names: `#gaps`, `#lesson=ID`, `#function=ID`, `#search=WORDS`.

const main = document.querySelector("main");
const view = document.getElementById("view");
const SITE_TITLE = document.title;
const TABS = [
  ["overview", "Overview"],
  ["gaps", "No lesson yet", data.gaps.count],
  ["delivered", "Delivered", data.delivered.count],
  ["caught", "Caught", data.checks.caught],
];
const VIEWS = new Map(
  Object.entries({
    gaps: gapsView,
    delivered: deliveredView,
    caught: caughtView,
    lesson: lessonView,
    function: functionView,
  }),
);

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function route(event) {
  const [, name, encoded] = location.hash.match(/^#?([^=]*)=?(.*)/s);
  const id = decoded(encoded);
  const isList = name === "search" || name === "lessons";
  if (isList) {
    box.value = name === "search" ? id : "";
    filter.value = name === "lessons" && Object.hasOwn(STANDINGS, id) ? id : "";
  }
  view.replaceChildren();
  filled(view, {}, [(VIEWS.get(name) ?? overviewView)(id)]);
  document.title = VIEWS.has(name) ? `${view.querySelector("h1").textContent} · ${SITE_TITLE}` : SITE_TITLE;
  if (isList || !event) search();
  markCurrent();
  main.scrollTop = 0;
  // In a wide window the list stays in sight, and keeps the focus for whoever is going down it.
  const isBrowsing = results.contains(document.activeElement) && getComputedStyle(main).overflowY === "auto";
  if (isList) (results.querySelector("a") ?? box).focus();
  else if (event && !isBrowsing) {
    main.focus({ preventScroll: true });
    (box.value ? main : document.body).scrollIntoView();
  }
}

const tab = ([name, title, count]) => h("a", { href: `#${name}` }, title, count > 0 && h("small", number(count)));
document.querySelector("nav").append(...TABS.map(tab));
document.getElementById("written").textContent =
  `Written ${moment(data.time)}${data.commit && `, with commit ${data.commit} checked out`}.`;
document.getElementById("skip").addEventListener("click", () => main.focus());
window.addEventListener("hashchange", route);
route();
