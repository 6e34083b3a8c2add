// The page of one lesson.

const ORIGINS = { attempt: "learned from an attempt", drill: "learned from a drill", person: "written by a person" };

function standingNotice(lesson) {
  const successor = lessonById.get(lesson.reason.match(/^(?:merged into|contradicted by) (.+)/)?.[1]);
  const reason = lesson.reason && ` (${lesson.reason})`;
  const remedy = `tacitly ${lesson.proof ? "verify" : "lessons confirm"} ${quoted(lesson.id)}`;
  const notices = {
    stale: [`Not told while it is stale${reason}. If it still holds, this renews it:`, command(remedy)],
    doubted: [`Not told, since its confidence is under ${data.threshold}.`],
    retired: [`Retired${reason}. `, successor && ["See: ", lessonLink(successor)]],
  };
  return notices[lesson.standing] && h("div.notice", notices[lesson.standing]);
}

function placesSection(lesson) {
  const untold = () => h("span.quiet", "Not told there, but it relies on the rule or keeps it");
  const places = new Map(lesson.related.map((id) => [functionOf(id), untold()]));
  for (const copy of lesson.copies) {
    places.set(copy.function, [copy.standing !== "active" && [badge(copy.standing), " "], prose(copy.trigger)]);
  }
  places.delete(lesson.function);
  if (!places.size) return null;
  return section(
    "Where it applies",
    "",
    drawing(lesson.function, [...places.keys()]),
    table(["Function", "Told there when"], [...places], ([one, why]) => [functionLink(one), why], 12),
  );
}

function lessonView(id) {
  const lesson = lessonById.get(id);
  if (!lesson) return missing("lesson", id);
  return [
    h("p.crumb", "Lesson on ", functionLink(lesson.function), h("span.path", lesson.function.path)),
    h("h1", prose(lesson.trigger)),
    h("p.rule.lines", prose(lesson.content)),
    h(
      "p.facts",
      badge(lesson.standing),
      h("span", "confidence ", h("b", lesson.confidence.toFixed(2))),
      h("span", ORIGINS[lesson.origin], !lesson.isolated && ", not isolated"),
      lesson.deliveries > 0 && h("span", `told in ${counted(lesson.deliveries, "conversation")}`),
      h("span.name", lesson.id),
    ),
    standingNotice(lesson),
    evidenceSection(lesson),
    h("div.columns", proofSection(lesson), confidenceSection(lesson)),
    placesSection(lesson),
    lesson.catches.length > 0 && section("What it caught", "", paged(h("div.stack"), lesson.catches, catchCard, 5)),
  ];
}
