// The graph around a function. What depends on it stands to the left, and what it depends on to the right.

const NODE_HEIGHT = 30;
const NODE_GAP = 8;
const LETTER_WIDTH = 7;
const MOST_LETTERS = 32;
const MOST_ON_A_SIDE = 8;
const EDGE_ORDER = ["state", "call", "result", "sibling"];
const LEGEND = { call: "calls", state: "reads state written by", sibling: "sibling", named: "linked by a lesson" };

const edgeClass = (edge) => (edge.kind !== "data" ? edge.kind : edge.via === "result" ? "result" : "state");

/** For each neighbour, the edge that says most. */
function links(centre) {
  const edges = [...centre.incoming, ...centre.outgoing];
  const best = new Map();
  for (const edge of edges.sort((a, b) => EDGE_ORDER.indexOf(edgeClass(a)) - EDGE_ORDER.indexOf(edgeClass(b)))) {
    const other = edge.source === centre ? edge.target : edge.source;
    if (!best.has(other)) best.set(other, edge);
  }
  return best;
}

/** `others` come most wanted first. Those with no direction of their own go to the emptier side. */
function sides(centre, others) {
  const known = links(centre);
  const [left, right] = [[], []];
  const edges = others.map((other) => [other, known.get(other) ?? { kind: "named" }]);
  const isDirected = ([, edge]) => edge.kind === "call" || edge.kind === "data";
  for (const [other, edge] of edges.filter(isDirected)) (edge.target === centre ? left : right).push([other, edge]);
  for (const link of edges.filter((link) => !isDirected(link))) (left.length < right.length ? left : right).push(link);
  const rank = new Map(others.map((other, index) => [other, index]));
  return [left, right].map((side) => side.sort(([a], [b]) => rank.get(a) - rank.get(b)).slice(0, MOST_ON_A_SIDE));
}

/** A long name gives up its class before its method. */
function nodeLabel(one) {
  const [, owner, name] = one.name.match(/^(.*?)(\.[^.]*)?$/s).map((part) => part ?? "");
  const label = shortened(shortened(owner, Math.max(2, MOST_LETTERS - name.length)) + name, MOST_LETTERS);
  return one.told.length ? `${label} ●${lessonsAt(one).length}` : label;
}

/** What two functions share, and first what the centre's lessons speak of. */
function stateLabel(centre, { source, target }) {
  const shared = source.outgoing.filter((edge) => edge.target === target && edgeClass(edge) === "state");
  const names = [...new Set(shared.map((edge) => edge.via.split(".").at(-1)))];
  const name = names.find((one) => centre.told.some((note) => note.lesson.content.includes(one))) ?? names[0];
  return shortened(name, 20) + (names.length > 1 ? ` +${names.length - 1}` : "");
}

function drawing(centre, others) {
  if (!customElements.get("spaday-dagre") || !others.length) return null;
  const [left, right] = sides(centre, others);
  const drawn = [centre, ...[...left, ...right].map(([other]) => other)];
  const columns = [[centre], ...[left, right].map((side) => side.map(([other]) => other))];
  const nodes = columns.flatMap((column) => {
    const width = Math.max(...column.map((one) => nodeLabel(one).length)) * LETTER_WIDTH + 22;
    return column.map((one) => {
      const kind = one === centre ? "centre" : one.told.length ? "taught" : "";
      return { id: `n${drawn.indexOf(one)}`, label: nodeLabel(one), width, height: NODE_HEIGHT, class: kind };
    });
  });
  const edges = [...left, ...right].map(([, edge], index) => {
    const [source, target] = index < left.length ? [`n${index + 1}`, "n0"] : ["n0", `n${index + 1}`];
    const kind = edgeClass(edge).replace("result", "call");
    return { source, target, class: kind, label: kind === "state" ? stateLabel(centre, edge) : "" };
  });

  const graph = document.createElement("spaday-dagre");
  graph.style.height = `${Math.max(left.length, right.length) * (NODE_HEIGHT + NODE_GAP) + 24}px`;
  const layout = { rankdir: "LR", nodesep: NODE_GAP, edgesep: NODE_GAP, ranksep: 48 };
  // dagre puts the first of a column at the bottom.
  const content = { nodes: nodes.toReversed(), edges: edges.toReversed() };
  Object.assign(graph, { zoomable: false, transition: 0, layout, graph: content });
  filled(graph.querySelector("svg"), { role: "group", "aria-label": `The graph around ${centre.name}` }, []);
  drawn.forEach((one, index) => {
    const node = graph.querySelector(`[data-node-id="n${index}"]`);
    const link = svg("a", { href: address("function", one.id) }, svg("title", {}, one.id));
    node.replaceWith(link);
    link.append(node);
  });

  const frame = h("div.scrolls", graph);
  requestAnimationFrame(() => (frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2));
  const hidden = others.length - drawn.length + 1;
  const kinds = Object.keys(LEGEND).filter((kind) => edges.some((edge) => edge.class === kind));
  return h(
    "figure.card",
    frame,
    h(
      "figcaption.facts",
      kinds.map((kind) => h(`span.key.${kind}`, LEGEND[kind])),
      drawn.some((one) => one.told.length) && h("span", h("b.dot", "●"), " lessons there"),
      hidden > 0 && h("span", `${number(hidden)} more are not drawn`),
    ),
  );
}
