// The inspector's timeline. Only the rows in view exist, so that the list stays quick at any length.

const ROW_PX = 24;
const SHELL = `
  <div class="kal-transport">
    <button data-to="first" aria-label="First event">|◀</button>
    <button data-to="back" aria-label="Step back">◀</button>
    <button class="kal-play"></button>
    <button data-to="on" aria-label="Step forward">▶</button>
    <button data-to="last" aria-label="Last event">▶|</button>
    <select aria-label="Speed"><option value="0.25">¼×</option><option value="1" selected>1×</option>
      <option value="4">4×</option><option value="16">16×</option></select>
    <input type="range" min="0" aria-label="Events applied">
    <span class="kal-count"></span><span class="kal-timing"></span>
  </div>
  <div class="kal-columns">
    <section>
      <header><input type="search" placeholder="Filter events" aria-label="Filter events">
        <label><input type="checkbox" checked> Fold text</label></header>
      <div class="kal-events" role="listbox" aria-label="Events" tabindex="0"><div></div></div>
    </section>
    <section><header>What it did</header><div class="kal-detail" tabindex="0"></div></section>
    <section><header class="kal-verdict"></header><div class="kal-findings"></div></section>
  </div>`;

function add(parent, tag, className, text) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text ?? "" }));
}

function render({ model, el }) {
  el.classList.add("kal-inspector", "tex2jax_ignore", "mathjax_ignore");
  el.innerHTML = SHELL;
  const $ = (selector) => el.querySelector(selector);
  const [slider, list, filter, fold] = ["[type=range]", ".kal-events", "[type=search]", "[type=checkbox]"].map($);
  const events = model.get("rows");
  const manyStreams = events.at(-1)?.[0] > 0;
  const flagged = new Map(model.get("findings").toReversed().map(([at, severity]) => [at, severity]));
  let rows = [];
  let [position, inFlight, queued, seeks] = [0, false, false, -1];

  // One seek at a time, so that a fast scrub skips ahead and does not pile up.
  function seek(to) {
    position = slider.value = Math.max(0, Math.min(to, events.length));
    queued = inFlight;
    if (!inFlight) model.send({ act: "seek", value: position });
    inFlight = true;
  }

  function listRows() {
    const wanted = filter.value.trim().toLowerCase();
    rows = [];
    events.forEach(([turn, index, time, name, gist, isProse], at) => {
      if (wanted && !`${name} ${gist}`.toLowerCase().includes(wanted)) return;
      const run = rows.at(-1);
      if (fold.checked && isProse && run?.isProse && run.last === at - 1 && run.turn === turn) {
        Object.assign(run, { last: at, gist: (run.gist + gist).slice(0, 120) });
      } else rows.push({ first: at, last: at, turn, index, time, name, gist, isProse });
    });
    list.firstChild.style.height = `${rows.length * ROW_PX}px`;
    drawRows();
  }

  function drawRows() {
    const from = Math.floor(list.scrollTop / ROW_PX);
    list.firstChild.replaceChildren();
    rows.slice(from, from + 20).forEach((row, offset) => {
      const node = add(list.firstChild, "div", `kal-event kal-${flagged.get(row.last) ?? "fine"}`);
      Object.assign(node, { role: "option", ariaSelected: row.first < position && position <= row.last + 1 });
      node.style.top = `${(from + offset) * ROW_PX}px`;
      node.classList.toggle("kal-ahead", row.first >= position);
      node.onpointerdown = () => seek(row.last + 1);
      add(node, "span", "", manyStreams ? `${row.turn}:${row.index}` : row.index);
      add(node, "span", "", row.time === null ? "" : `${row.time.toFixed(2)} s`);
      add(node, "b", "", row.last > row.first ? `${row.name} ×${row.last - row.first + 1}` : row.name);
      add(node, "bdi", "", row.gist);
    });
  }

  function showCursor() {
    const cursor = model.get("cursor");
    if (cursor.seeks !== seeks) [seeks, inFlight] = [cursor.seeks, false];
    if (queued && !inFlight) seek(position);
    else if (!inFlight) position = slider.value = cursor.position;
    $(".kal-play").textContent = cursor.playing ? "Pause" : "Play";
    $(".kal-count").textContent = `${cursor.position} / ${events.length}`;
    $(".kal-timing").textContent = cursor.timing;
    $(".kal-detail").innerHTML = cursor.detail;
    reveal();
  }

  function reveal() {
    const top = rows.findLastIndex((row) => row.first < position) * ROW_PX;
    list.scrollTop = Math.max(Math.min(list.scrollTop, top), top + ROW_PX - list.clientHeight);
    drawRows();
  }

  slider.max = events.length;
  slider.oninput = () => seek(Number(slider.value));
  filter.oninput = fold.onchange = listRows;
  list.onscroll = drawRows;
  list.onkeydown = (event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    const row = event.key === "ArrowDown" ? rows.find((r) => r.last >= position) : rows.findLast((r) => r.last + 1 < position);
    if (row) seek(row.last + 1);
    event.preventDefault();
  };
  for (const button of el.querySelectorAll("[data-to]")) {
    button.onclick = () => seek({ first: 0, back: position - 1, on: position + 1, last: events.length }[button.dataset.to]);
  }
  const play = () => model.send({ act: "play", value: Number($("select").value) });
  $(".kal-play").onclick = () => (model.get("cursor").playing ? model.send({ act: "pause" }) : play());
  $("select").onchange = () => model.get("cursor").playing && play();

  $(".kal-verdict").textContent = `Check: ${model.get("verdict")}`;
  for (const [at, severity, code, message] of model.get("findings").slice(0, 500)) {
    const button = add($(".kal-findings"), "button", `kal-${severity}`);
    add(button, "b", "", `${severity} ${code}`);
    add(button, "span", "", message);
    button.onclick = () => seek(at + 1);
  }
  model.on("change:cursor", showCursor);
  const sizes = new ResizeObserver(reveal);
  sizes.observe(list);
  listRows();
  showCursor();
  return () => sizes.disconnect();
}

export default { render };
