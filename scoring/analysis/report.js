"use strict";
const PAGE_ROWS = 50;
const data = JSON.parse(document.getElementById("data").textContent);
const picker = document.getElementById("run");
const runs = [...document.querySelectorAll("section.run")];

function showRun() {
  runs.forEach((section, index) => (section.hidden = index !== picker.selectedIndex));
}

function setUpFilters(errors) {
  const form = errors.querySelector("form");
  const more = errors.querySelector(".more");
  const rows = [...errors.querySelectorAll("tbody tr")];
  let limit = PAGE_ROWS;

  function apply() {
    const chosen = new FormData(form);
    const [kinds, label] = [chosen.getAll("kind"), chosen.get("label")];
    const search = chosen.get("search").trim().toLowerCase();
    let found = 0;
    for (const row of rows) {
      const fits =
        kinds.includes(row.dataset.kind) &&
        (!label || row.dataset.gold === label || row.dataset.run === label) &&
        (!search || row.textContent.toLowerCase().includes(search));
      row.hidden = !fits || ++found > limit;
    }
    more.hidden = found <= limit;
    form.querySelector("output").value = found
      ? `Showing ${Math.min(found, limit)} of ${found}`
      : "No error fits. Widen the filters.";
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    limit = PAGE_ROWS;
    apply();
  });
  more.addEventListener("click", () => {
    limit *= 4;
    apply();
  });
  apply();
}

function openDocument(name, at) {
  const index = data.names.indexOf(name);
  const characters = Array.from(data.texts[index]); // offsets count code points
  const piece = (start, end) => characters.slice(start, end).join("");
  const view = document.getElementById("document-text");
  view.replaceChildren();
  let done = 0;
  let current;
  for (const [start, length, note] of data.runs[picker.selectedIndex][index]) {
    const [state, ...words] = data.notes[note].split(" ");
    const mark = document.createElement("mark");
    mark.className = state;
    mark.title = words.join(" ");
    mark.textContent = piece(start, start + length);
    view.append(piece(done, start), mark);
    done = start + length;
    if (start <= at && at < done) current = mark;
  }
  view.append(piece(done));
  document.getElementById("document-name").textContent = name;
  const dialog = document.querySelector("dialog");
  dialog.showModal();
  dialog.scrollTop = 0;
  current?.classList.add("current");
  current?.scrollIntoView({ block: "center" });
}

picker.closest("p").hidden = runs.length < 2;
picker.addEventListener("change", showRun);
showRun();
document.querySelectorAll(".errors").forEach(setUpFilters);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".open")) openDocument(target.textContent, Number(target.dataset.at));
});
