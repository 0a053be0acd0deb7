// What HTML and htmx cannot do alone. Nothing here writes markup.
"use strict";

const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });

// A sign-in holds only under its own path (see scope.go). This origin's storage,
// which no other port can read, leads a bookmark or a colleague's link there.
try {
  const scope = location.pathname.match(/^\/in\/[0-9a-f]+/)?.[0];
  const known = localStorage.getItem("scope");
  const next = document.querySelector(".page-signin [name=next]");
  if (scope && document.getElementById("signout")) localStorage.setItem("scope", scope);
  else if (next && known === scope) localStorage.removeItem("scope");
  else if (next && known) location.replace(known + next.value + location.hash);
} catch {
  // With storage switched off, such a link asks for the password again.
}

// Live updates: paused by hand, in a hidden tab, and while text is selected.
const pulse = document.getElementById("pause");
function setPulse(state) {
  if (!pulse) return;
  pulse.dataset.state = state;
  pulse.textContent = { live: "Live", paused: "Paused", lost: "Offline" }[state];
}
const paused = () => pulse?.dataset.state === "paused";
on("click", "#pause", () => setPulse(paused() ? "live" : "paused"));
on("htmx:beforeRequest", "#live", (live, event) => {
  const selection = getSelection();
  const reading = selection.type === "Range" && live.contains(selection.anchorNode);
  if (paused() || document.hidden || reading) event.preventDefault();
});
on("htmx:afterRequest", "#live", (_, event) => {
  if (!paused()) setPulse(event.detail.successful ? "live" : "lost");
});

// A button that moves must not take a click that was meant for another.
let places = new Map();
const approvals = () => [...document.querySelectorAll("#live button[value=approve]")];
const placeOf = (button) => Math.round(button.getBoundingClientRect().top);
on("htmx:beforeSwap", "#live", () => (places = new Map(approvals().map((b) => [b.id, placeOf(b)]))));
on("htmx:afterSwap", "#live", () => {
  if (!paused()) setPulse("live");
  for (const button of approvals().filter((b) => places.get(b.id) !== placeOf(b))) {
    button.inert = true;
    setTimeout(() => (button.inert = false), 800);
  }
});

// A menu applies at once when it is chosen with a pointer. With a keyboard, each
// arrow key is a change, so there the form's button does it.
let pointing = false;
document.addEventListener("pointerdown", () => (pointing = true));
document.addEventListener("keydown", () => (pointing = false));
on("change", "[data-instant] select", (menu) => pointing && menu.form.requestSubmit());

on("click", "[data-scripted]", (_, event) => event.preventDefault());
on("click", "[data-print]", () => print());
on("click", ".strip a", (mark) => (document.getElementById(mark.hash.slice(1)).open = true));

// The contract editor always has an empty row at the end of each list.
on("input", "[data-new]", (row) => {
  const next = row.cloneNode(true);
  next.firstElementChild.value = "";
  row.firstElementChild.removeAttribute("id");
  row.removeAttribute("data-new");
  row.after(next);
});
on("keydown", ".entries textarea", (box, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  box.closest("li").nextElementSibling?.firstElementChild.focus();
});
on("click", "[data-remove]", (button) => {
  const row = button.closest("li");
  row.nextElementSibling.firstElementChild.focus();
  row.remove();
});
on("htmx:afterRequest", "#try", (_, event) => {
  if (event.detail.failed) document.getElementById("tried").textContent = "This could not be checked: it may be too long.";
});

// The red-team grid is one stop for Tab, and arrow keys move within it.
const cells = [...document.querySelectorAll(".grid a")];
cells.slice(1).forEach((cell) => (cell.tabIndex = -1));
on("keydown", ".grid a", (cell, event) => {
  const width = cell.closest("tr").querySelectorAll("a").length;
  const next = cells[cells.indexOf(cell) + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -width, ArrowDown: width }[event.key]];
  if (!next) return;
  event.preventDefault();
  cell.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
});
function openUnit(dialog) {
  dialog.close();
  dialog.showModal();
}
on("htmx:afterSwap", "#unit", openUnit);
on("click", "#unit", (dialog, event) => event.target === dialog && dialog.close());
document.querySelectorAll("#unit[open]").forEach(openUnit);
