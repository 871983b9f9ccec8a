const normalise = (text) => text.normalize().toLowerCase();
const search = document.getElementById("search");
const rows = [...document.querySelectorAll("#entries tbody tr")];
// Names, labels and notes such as "seed", but not the scores.
const texts = rows.map((row) =>
  normalise([...row.querySelectorAll("bdi, em")].map((element) => element.textContent).join("\n")),
);

function filterRows() {
  const query = normalise(search.value);
  let matchCount = 0;
  rows.forEach((row, i) => {
    row.hidden = !texts[i].includes(query);
    matchCount += !row.hidden;
  });
  document.getElementById("match-count").textContent = query
    ? `${matchCount.toLocaleString("en")} of ${rows.length.toLocaleString("en")} match`
    : "";
}

search.addEventListener("input", filterRows);
filterRows();
