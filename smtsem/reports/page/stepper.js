"use strict";

const LANES_ACROSS = 8;

function addCell(row, tag, text, className = "") {
  const cell = row.appendChild(document.createElement(tag));
  cell.textContent = text;
  cell.className = className;
  return cell;
}

function inLane(value, lane) {
  return Array.isArray(value) ? value[lane] : value ?? "0x0";
}

function describe(value) {
  if (typeof value !== "object") return String(value);
  const runs = Object.entries(value).filter(([, bytes]) => /[^0]/.test(bytes));
  return runs.map(([address, bytes]) => `${bytes} at ${address}`).join("; ") || "0";
}

function addRegister(table, name, value, earlier) {
  if (!Array.isArray(value)) {
    const row = table.insertRow();
    const changed = JSON.stringify(value) !== JSON.stringify(earlier ?? "0x0");
    addCell(row, "th", name);
    addCell(row, "td", describe(value), changed ? "whole changed" : "whole").colSpan = LANES_ACROSS;
    return;
  }
  for (let first = 0; first < value.length; first += LANES_ACROSS) {
    const lanes = Array.from({ length: LANES_ACROSS }, (_, offset) => first + offset);
    if (lanes.every((lane) => value[lane] === "0x0" && inLane(earlier, lane) === "0x0")) continue;
    const row = table.insertRow();
    addCell(row, "th", `${name}[${first}-${first + LANES_ACROSS - 1}]`);
    for (const lane of lanes) {
      addCell(row, "td", value[lane], value[lane] === inLane(earlier, lane) ? "" : "changed");
    }
  }
}

function stateAfter(trace, count) {
  return Object.assign({}, trace.entry, ...trace.steps.slice(0, count).map((step) => step.writes));
}

function scrollTo(line) {
  const box = line.parentElement;
  box.scrollTop = line.offsetTop - box.clientHeight / 2;
}

function show(stepper, trace, count) {
  const step = trace.steps[count - 1];
  const state = stateAfter(trace, count);
  const earlier = stateAfter(trace, Math.max(count - 1, 0));
  const table = document.createElement("table");
  for (const name of new Set([...Object.keys(step?.writes ?? {}), ...Object.keys(state)])) {
    addRegister(table, name, state[name], earlier[name]);
  }
  stepper.querySelector(".state").replaceChildren(table);
  const total = `${trace.steps.length}${trace.cut ? " (later ones are not kept)" : ""}`;
  stepper.querySelector(".status").textContent = step
    ? `After step ${count} of ${total}: ${step.text}`
    : `On entry (all else is 0); steps: ${total}`;
  stepper.querySelector(".back").disabled = count === 0;
  stepper.querySelector(".next").disabled = count === trace.steps.length;
  for (const line of stepper.closest(".side").querySelectorAll(".line")) {
    if (line.classList.toggle("current", Number(line.dataset.line) === step?.line)) scrollTo(line);
  }
}

function start(stepper) {
  const trace = JSON.parse(stepper.querySelector("script").textContent);
  const slider = stepper.querySelector("input");
  const move = (by) => {
    slider.valueAsNumber += by;
    show(stepper, trace, slider.valueAsNumber);
  };
  slider.max = trace.steps.length;
  slider.addEventListener("input", () => move(0));
  stepper.querySelector(".back").addEventListener("click", () => move(-1));
  stepper.querySelector(".next").addEventListener("click", () => move(1));
  move(0);
}

document.querySelectorAll(".stepper").forEach(start);
for (const result of document.querySelectorAll(".result")) {
  const showFaults = () => result.querySelectorAll(".faulty").forEach(scrollTo);
  result.addEventListener("toggle", showFaults);
  showFaults();
}
for (const link of document.querySelectorAll(".summary a")) {
  link.addEventListener("click", () => (document.querySelector(link.hash).open = true));
}
