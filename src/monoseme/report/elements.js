// Making elements. Data only ever becomes text nodes.
const FIRST_ROWS = 15;
const MORE_ROWS = 100;
const byId = (id) => document.getElementById(id);
const commas = (number) => number.toLocaleString("en");
const percent = (share) => `${Math.round(100 * share)}%`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Gives a function that shows some rows in a table. Only those that are asked for become elements.
function pager(table, moreButton, cellsOf) {
  const [body] = table.tBodies;
  let rows = [];
  function showMore(count) {
    const next = rows.slice(body.rows.length, body.rows.length + count);
    body.append(...next.map((row) => element("tr", "", ...cellsOf(row))));
    moreButton.hidden = body.rows.length === rows.length;
  }
  moreButton.addEventListener("click", () => showMore(MORE_ROWS));
  return (shown) => {
    rows = shown;
    body.replaceChildren();
    showMore(FIRST_ROWS);
  };
}
