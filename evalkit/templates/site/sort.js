for (const heading of document.querySelectorAll("th[data-sort]")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => {
    const now = heading.getAttribute("aria-sort");
    const order = now ? (now === "ascending" ? "descending" : "ascending") : heading.dataset.sort;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order);
    const key = (row) => row.cells[heading.cellIndex].dataset.value;
    const isNumeric = heading.classList.contains("number");
    const compare = (a, b) => (isNumeric ? a - b : a.localeCompare(b)) * (order === "ascending" ? 1 : -1);
    const body = heading.closest("table").tBodies[0];
    // Rows without a value stay last either way.
    body.append(...[...body.rows].sort((a, b) => !key(a) - !key(b) || compare(key(a), key(b))));
  });
}
