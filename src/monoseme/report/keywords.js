// The keyword table: its cells, its search and its order.
const verdict = (unambiguous) => (unambiguous ? "unambiguous" : "ambiguous");

function verdictCell(data, row) {
  const accepted = data.accepted[row];
  const cell = element("td", "verdict", element("span", `badge ${accepted ? "yes" : "no"}`, verdict(accepted)));
  if (data.label[row] >= 0) cell.append(" ", element("span", "badge", `labelled ${verdict(data.label[row])}`));
  cell.append(element("p", "muted", data.reasons[data.reason[row]] ?? "its metrics are not on this page"));
  return cell;
}

function numberCell(data, row, button) {
  const { column } = button.dataset;
  const value = data[column][row] ?? null;
  const cell = element("td", "number", value === null ? "–" : column === "docs" ? commas(value) : value.toFixed(2));
  cell.dataset.title = button.textContent;
  return cell;
}

function senseItem({ label, share, named, example }) {
  const badge = element("span", `badge ${named ? "yes" : ""}`, named ? "name" : "word");
  const item = element("li", "", element("b", "", percent(share)), " ", badge, " ", element("bdi", "", label));
  if (example) item.append(element("p", "muted", "…", example[0], element("mark", "", example[1]), example[2], "…"));
  return item;
}

function sensesCell(audit) {
  if (!audit) return element("td", "senses");
  const { contexts, share, low, high, count, senses } = audit;
  if (share === null) return element("td", "senses muted", `too few contexts (${contexts})`);
  const items = senses.map(senseItem);
  if (count > senses.length) items.push(element("li", "muted", `and ${count - senses.length} more`));
  const words = ` of ${contexts} contexts name one thing (${Math.round(100 * low)}–${percent(high)})`;
  const summary = element("summary", "", element("b", "", percent(share)), words);
  return element("td", "senses", element("details", "", summary, element("ul", "", ...items)));
}

// What is known about the very keyword that was typed, whatever else the table shows.
function answer(data, typed, row, filteredOut) {
  if (row < 0) {
    if (data.whole.all) return `“${typed}” is not a keyword of this build, and is never tagged.`;
    const known = data.whole.accepted ? "is never tagged: it is ambiguous, or not a keyword" : "is not on this page";
    return `“${typed}” ${known}. The command “monoseme explain” says more.`;
  }
  const said = `${data.keyword[row]}: ${verdict(data.accepted[row])}, score ${data.score[row].toFixed(2)}.`;
  return filteredOut ? `${said} The filter hides it.` : said;
}

function startKeywords(data, fold) {
  const everyRow = [...data.keyword.keys()];
  const sorters = [...document.querySelectorAll("#table th button")];
  const numbers = sorters.filter((button) => button.parentNode.matches(".number"));
  const hasSenses = sorters.some((button) => button.dataset.column === "share");
  const filters = {
    all: () => true,
    accepted: (row) => data.accepted[row],
    rejected: (row) => !data.accepted[row],
    disputed: (row) => data.label[row] === 1 - data.accepted[row],
    audited: (row) => row in data.senses,
  };
  const show = pager(byId("table"), byId("more"), (row) => [
    element("th", "", element("bdi", "", data.keyword[row])),
    verdictCell(data, row),
    ...numbers.map((button) => numberCell(data, row, button)),
    ...(hasSenses ? [sensesCell(data.senses[row])] : []),
  ]);
  data.share = hasSenses ? everyRow.map((row) => data.senses[row]?.share) : [];
  let folded; // The keywords as searches spell them, once there is a search.
  let ordered = everyRow;
  let order;

  function search() {
    const typed = byId("search").value.trim();
    const passes = filters[byId("filter").value];
    let matches = ordered.filter(passes);
    byId("answer").textContent = "";
    if (typed) {
      folded ??= data.keyword.map(fold);
      const query = fold(typed);
      const asTyped = data.keyword.indexOf(typed.toLowerCase()); // Disney+ may stand beside Disney.
      const exact = asTyped >= 0 || !query ? asTyped : folded.indexOf(query);
      const others = query ? matches.filter((row) => row !== exact && folded[row].includes(query)) : [];
      matches = exact >= 0 && passes(exact) ? [exact].concat(others) : others;
      byId("answer").textContent = answer(data, typed, exact, !passes(exact));
    }
    byId("found").value = `${commas(matches.length)} found`;
    show(matches);
  }

  function sortBy(column, ascending) {
    const values = data[column];
    const known = (row) => (values[row] ?? null) !== null;
    const compare = (a, b) => ((values[a] > values[b]) - (values[a] < values[b])) * (ascending ? 1 : -1);
    ordered = everyRow.filter(known).sort(compare).concat(everyRow.filter((row) => !known(row)));
    order = [column, ascending];
    for (const { dataset, parentNode } of sorters) {
      parentNode.ariaSort = dataset.column !== column ? null : ascending ? "ascending" : "descending";
    }
  }

  // The controls are kept in the history's entry, so that Back and Reload bring them and the table back together.
  function update() {
    search();
    history.replaceState({ typed: byId("search").value, filter: byId("filter").value, order }, "");
  }

  function restore() {
    const state = history.state ?? { typed: "", filter: "all", order: ["score", false] };
    byId("search").value = state.typed;
    byId("filter").value = state.filter;
    if (!byId("filter").value) byId("filter").value = "all";
    sortBy(...(state.order[0] in data ? state.order : ["score", false]));
    search();
  }

  byId("search").addEventListener("input", update);
  byId("filter").addEventListener("change", update);
  addEventListener("popstate", () => (history.state ? restore() : update()));
  for (const button of sorters) {
    button.addEventListener("click", () => {
      const { column } = button.dataset;
      sortBy(column, order[0] === column ? !order[1] : column === "keyword");
      update();
    });
  }
  for (const button of document.querySelectorAll("button.keyword")) {
    button.addEventListener("click", () => {
      byId("search").value = button.textContent;
      byId("filter").value = "all";
      update();
      byId("search").scrollIntoView();
      byId("search").focus({ preventScroll: true });
    });
  }
  restore();
}
