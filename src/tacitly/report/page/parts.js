// Small pieces that every view uses. Text only ever becomes text nodes.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** `h("a.row", {href}, "text")`. The attributes may be left out, and so are children that are empty or false. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return filled(element, children[0]?.constructor === Object ? children.shift() : {}, children);
}

const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const address = (view, id) => `#${view}=${encodeURIComponent(id).replaceAll("%2F", "/").replaceAll("%3A", ":")}`;
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const MOMENTS = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const moment = (seconds) => MOMENTS.format(seconds * 1000);
const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const quoted = (word) => (/^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** With `code` set apart. */
const prose = (text) => text.split(/``?([^`\n]+)``?/).map((part, index) => (index % 2 ? h("code", part) : part));

const breakable = (name) => name.split(/(?=\.)/).map((part) => [h("wbr"), part]);
const functionLink = (one) => h("a.name", { href: address("function", one.id), title: one.id }, breakable(one.name));
/** The triggers of drills are all alike, so in a list their rule stands for them. */
const headline = (lesson) =>
  prose(shortened(lesson.origin === "drill" ? lesson.content.split(/[;.] /)[0] : lesson.trigger, 300));
const lessonLink = (lesson) => h("a", { href: address("lesson", lesson.id) }, headline(lesson));
const badge = (standing) => h(`span.badge.${standing}`, STANDINGS[standing].label);
const section = (title, hint, ...children) => h("section", h("h2", title, hint && h("small", hint)), children);
const command = (line) => h("pre.command", line);
const empty = (text, line) => h("div.empty", h("p", prose(text)), line && command(line));
const heading = (title, lead) => [h("h1", title), h("p.lead", prose(lead))];
const learnCommand = (one) => `tacitly learn --only ${quoted(one.id)}`;

function meter(share) {
  const bar = h("span.meter", h("span"));
  bar.firstChild.style.width = `${share * 100}%`;
  return bar;
}

/** The first few, and a button for more: thousands of rows would hold the page up. */
function paged(container, items, render, size = 30) {
  let shown = 0;
  const button = h("button.more", { type: "button" });
  function showMore() {
    const added = items.slice(shown, (shown += size)).map(render);
    container.append(...added);
    button.hidden = shown >= items.length;
    button.textContent = button.hidden ? "" : `Show more (${number(items.length - shown)} left)`;
    return added[0];
  }
  button.addEventListener("click", () => {
    const first = showMore();
    (first.querySelector("a") ?? first).focus();
  });
  showMore();
  return [container, button];
}

function table(titles, items, cells, size) {
  const [body, button] = paged(h("tbody"), items, (item) => h("tr", cells(item).map((cell) => h("td", cell))), size);
  return [h("div.card.scrolls", h("table", h("thead", h("tr", titles.map((title) => h("th", title)))), body)), button];
}

/** `note` is a lesson or a copy of one. */
function lessonCard(note) {
  const lesson = note.lesson;
  return h(
    "a.card.lesson",
    { href: address("lesson", lesson.id) },
    h("h3", prose(note.trigger)),
    h("p", prose(lesson.content)),
    h(
      "p.facts",
      badge(note.standing),
      h("span", `confidence ${note.confidence.toFixed(2)}`),
      h("span", note === lesson ? "on " : "propagated from ", h("span.name", lesson.function.name)),
    ),
  );
}
