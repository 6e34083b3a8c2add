// The pages about the whole project.

const NO_GAPS = functions.length
  ? "No function that others depend on, and that `tacitly learn` could practise, lacks a lesson."
  : "There are no Python functions here, outside tests.";
const NO_CATCHES = data.checks.runs
  ? `No change has broken a lesson in ${counted(data.checks.runs, "check")} on this machine.`
  : "No change has been checked on this machine yet.";

function missing(noun, id) {
  return [h("h1", `No such ${noun}`), h("p.lead", "This report does not hold ", h("code", id), ". Try the search.")];
}

function gapTable(gaps) {
  const cells = (gap) => {
    const one = functionOf(gap.id);
    return [
      [functionLink(one), " ", one.told.length > 0 && badge(one.told[0].standing), h("span.path", one.path)],
      h("span.amount", meter(gap.dependents / gaps[0].dependents), number(gap.dependents)),
      number(gap.callers),
      number(gap.readers),
    ];
  };
  return gaps.length ? table(["Function", "Depend on it", "Call it", "Read its state"], gaps, cells) : empty(NO_GAPS);
}

function catchCard(found) {
  const lesson = lessonById.get(found.id);
  return h(
    "article.card.catch",
    h(
      "p.bar",
      functionById.has(found.function) ? functionLink(functionOf(found.function)) : h("span.name", found.function),
      h("span.path", `${found.path}:${found.line}`),
      h("span.quiet", moment(found.time), found.times > 1 && `, seen by ${found.times} checks`),
    ),
    h("p", h("b", "Broke: "), lesson ? lessonLink(lesson) : `lesson ${found.id}, which has since been removed`),
    h("p.quiet", prose(found.content)),
    h("div.seen.bad", h("span", "Observed"), h("pre", found.detail)),
  );
}

function deliveryTable(counts) {
  const cells = ([id, count]) => [
    [lessonLink(lessonById.get(id)), h("span.path", lessonById.get(id).function.name)],
    h("span.amount", meter(count / counts[0][1]), number(count)),
  ];
  return counts.length
    ? table(["Lesson", "Conversations"], counts, cells, 8)
    : empty("No agent has been told a lesson on this machine lately. To set one up:", "tacitly install claude");
}

function conversationCard({ time, through, told }) {
  const endings = [h("span.event.fail", "task failed"), h("span.event.pass", "task passed")];
  const row = ({ id, passed }) =>
    h("li", lessonLink(lessonById.get(id)), endings[passed]?.cloneNode(true) ?? h("span.quiet", "no outcome"));
  return h(
    "article.card",
    h("p.bar", h("b", moment(time)), h("span.quiet", `${counted(told.length, "lesson")}, through ${through}`)),
    paged(h("ul.rows"), told, row, 6),
  );
}

function overviewView() {
  const { gaps, delivered, checks, skipped } = data;
  const tile = (count, label, meaning, href) =>
    h("a.card.tile", { href }, h("b", number(count)), h("span", label), h("small", meaning));
  const standingTile = (name) =>
    tile(byStanding[name].length, STANDINGS[name].label, STANDINGS[name].meaning, address("lessons", name));
  const taught = functions.filter((one) => one.told.some((note) => note.standing === "active")).length;
  const proved = byStanding.active.filter((lesson) => lesson.proof).length;
  const all = (href) => h("a", { href }, "See all");
  const summary =
    `Agents are told ${counted(byStanding.active.length, "lesson")}, at ${number(taught)} of its ` +
    `${counted(functions.length, "function")}. Proved by running code: ${number(proved)}.`;
  return [
    heading(h("bdi", data.name), data.lessons.length ? summary : "Nothing has been learned here yet."),
    data.lessons.length
      ? h("div.tiles", Object.keys(STANDINGS).map(standingTile))
      : functions.length > 0 && empty("This finds the first lessons, and needs no model:", "tacitly learn"),
    section("Important code with no lesson", gaps.count > 5 && all("#gaps"), gapTable(gaps.top.slice(0, 5))),
    section("Told most", delivered.count > 0 && all("#delivered"), deliveryTable(delivered.by_lesson.slice(0, 5))),
    section(
      "Last caught",
      checks.caught > 1 && all("#caught"),
      checks.caught ? catchCard(checks.catches[0]) : empty(NO_CATCHES, !checks.runs && "tacitly check"),
    ),
    skipped.length > 0 && section("Files that were skipped", "", table(["File", "Why"], skipped, (row) => row, 5)),
  ];
}

const firstOf = (shown, count, which) => (shown.length < count ? ` These are the ${which} ${shown.length}.` : "");

function gapsView() {
  const { count, top } = data.gaps;
  const lead = "Functions at which no lesson is told, by how many others call them or read state that they write.";
  return [
    heading("Important code with no lesson", lead + firstOf(top, count, "first")),
    gapTable(top),
    count > 0 && section("To practise the first", "", command(learnCommand(functionOf(top[0].id)))),
  ];
}

function deliveredView() {
  const { count, by_lesson, conversations } = data.delivered;
  const lead = "The lessons that hooks and MCP told agents on this machine. A conversation is kept for 30 days.";
  return [
    heading("Delivered", lead),
    deliveryTable(by_lesson),
    count > 0 &&
      section(
        "Conversations",
        conversations.length < count ? `the latest ${conversations.length} of ${number(count)}` : "the latest first",
        paged(h("div.stack"), conversations, conversationCard, 10),
      ),
  ];
}

function caughtView() {
  const { runs, held, unchecked, caught, catches } = data.checks;
  const lead = "Changes on this machine that broke a lesson, as `tacitly check`, its MCP tool or the stop hook found.";
  const totals = `${counted(runs, "check")} ran. Lessons that held: ${number(held)}. Unchecked: ${number(unchecked)}.`;
  return [
    heading("Caught", `${lead} ${runs ? totals : ""}${firstOf(catches, caught, "latest")}`),
    caught ? paged(h("div.stack"), catches, catchCard, 10) : empty(NO_CATCHES, !runs && "tacitly check"),
  ];
}
