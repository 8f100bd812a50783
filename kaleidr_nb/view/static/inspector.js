// The inspector's timeline. Only the rows in view exist, so that the list stays quick at any length.

const ROW_PX = 24;
const MOST_FINDINGS = 500;
const SHELL = `
  <label class="kal-picker">Question <select></select></label>
  <div class="kal-transport">
    <button data-to="first" aria-label="First event">|◀</button>
    <button data-to="back" aria-label="Step back">◀</button>
    <button class="kal-play"></button>
    <button data-to="on" aria-label="Step forward">▶</button>
    <button data-to="last" aria-label="Last event">▶|</button>
    <select aria-label="Speed"><option value="0.25">¼×</option><option value="1" selected>1×</option>
      <option value="4">4×</option><option value="16">16×</option></select>
    <input type="range" min="0" aria-label="Events applied">
    <span class="kal-count"></span><span class="kal-clock"></span><span class="kal-timing"></span>
  </div>
  <div class="kal-columns">
    <section>
      <header><input type="search" placeholder="Filter events and payloads" aria-label="Filter events">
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
  const [picker, speed] = [".kal-picker select", "[aria-label=Speed]"].map($);
  const [events, streams, findings] = ["rows", "streams", "findings"].map((key) => model.get(key));
  const flagged = new Map(findings.toReversed().map(({ turn, index, severity }) => [`${turn}:${index}`, severity]));
  let rows = [];
  let [position, inFlight, queued, seeks, cursorCameAt] = [0, false, false, -1, 0];

  // One seek at a time, so that a fast scrub skips ahead and does not pile up.
  function seek(to) {
    position = slider.value = Math.max(0, Math.min(to, events.length));
    queued = inFlight;
    if (!inFlight) model.send({ act: "seek", value: position });
    inFlight = true;
  }

  // Payloads stay in the kernel, which answers a filter with the events that hold it.
  function listRows() {
    const wanted = filter.value.trim();
    const matches = model.get("matches");
    const inPayload = new Set(matches.words === wanted ? matches.events : []);
    const holds = (text) => text.toLowerCase().includes(wanted.toLowerCase());
    rows = [];
    streams.forEach(({ title, start, length }, turn) => {
      const own = [];
      events.slice(start, start + length).forEach(([, index, time, name, gist, isProse]) => {
        const [at, run, flag] = [start + index, own.at(-1), flagged.get(`${turn}:${index}`)];
        if (!inPayload.has(at) && !holds(`${name} ${gist}`)) return;
        if (fold.checked && isProse && !flag && run?.isProse && !run.flag && run.last === at - 1) {
          Object.assign(run, { last: at, gist: (run.gist + gist).slice(0, 120) });
        } else own.push({ first: at, last: at, turn, index, time, name, gist, isProse, flag });
      });
      if (streams.length > 1 && (own.length || holds(title))) rows.push({ turn, title });
      for (const row of own) rows.push(row);
    });
    list.firstChild.style.height = `${rows.length * ROW_PX}px`;
    reveal();
  }

  // A stream's own row is the selected one until its first event has come.
  function isSelected(row) {
    const { turn, count, position } = model.get("cursor");
    return row.turn === turn && (row.title ? !count : row.first < position && position <= row.last + 1);
  }

  function drawRows() {
    const from = Math.floor(list.scrollTop / ROW_PX);
    list.firstChild.replaceChildren();
    rows.slice(from, from + 20).forEach((row, offset) => {
      const flag = row.title ? streams[row.turn].severity : row.flag;
      const node = add(list.firstChild, "div", `${row.title ? "kal-stream" : "kal-event"} kal-${flag ?? "fine"}`);
      Object.assign(node, { role: "option", ariaSelected: isSelected(row) });
      node.style.top = `${(from + offset) * ROW_PX}px`;
      node.classList.toggle("kal-ahead", row.first >= position);
      node.onpointerdown = () => (row.title ? model.send({ act: "stream", value: row.turn }) : seek(row.last + 1));
      if (row.title) return add(node, "bdi", "", row.title);
      add(node, "span", "", row.last > row.first ? `${row.index}–${row.index + row.last - row.first}` : row.index);
      add(node, "span", "", row.time === null ? "" : `${row.time.toFixed(2)} s`);
      add(node, "b", "", row.name);
      add(node, "bdi", "", row.gist);
    });
  }

  // Keeps the selected row in view, with a neighbour on either side.
  function reveal() {
    const { turn, position } = model.get("cursor");
    const top = rows.findLastIndex((row) => (row.title ? row.turn <= turn : row.first < position)) * ROW_PX;
    list.scrollTop = Math.max(Math.min(list.scrollTop, top - ROW_PX), top + 2 * ROW_PX - list.clientHeight);
    drawRows();
  }

  function showCursor() {
    const cursor = model.get("cursor");
    if (cursor.seeks !== seeks) [seeks, inFlight] = [cursor.seeks, false];
    if (queued && !inFlight) seek(position);
    else if (!inFlight) position = slider.value = cursor.position;
    const { length } = streams[cursor.turn];
    picker.value = cursor.turn;
    $(".kal-play").textContent = cursor.speed ? "Pause" : "Play";
    $(".kal-count").textContent = cursor.count ? `Event ${cursor.count - 1} / ${length - 1}` : length ? "Start" : "No events";
    $(".kal-timing").textContent = cursor.timing;
    $(".kal-detail").innerHTML = cursor.detail;
    $(".kal-detail").scrollTop = 0;
    el.querySelectorAll(".kal-findings button").forEach((button, at) => (button.ariaPressed = at === cursor.finding));
    cursorCameAt = performance.now();
    showClock();
    reveal();
  }

  // The kernel sends nothing during a silence in the stream, so the clock runs here.
  function showClock() {
    const { time, speed } = model.get("cursor");
    const since = (speed * (performance.now() - cursorCameAt)) / 1000;
    const text = time === null ? "" : `${(time + since).toFixed(speed ? 1 : 2)} s`;
    if ($(".kal-clock").textContent !== text) $(".kal-clock").textContent = text;
  }

  function listFindings() {
    $(".kal-verdict").textContent = findings.length ? model.get("verdict") : "No findings";
    findings.slice(0, MOST_FINDINGS).forEach(({ turn, index, severity, code, reason }, at) => {
      const button = add($(".kal-findings"), "button", `kal-${severity}`);
      add(button, "b", "", `${severity} ${code}`);
      const { title, length } = streams[turn];
      add(button, "small", "", [length && `Event ${index}`, streams.length > 1 && title].filter(Boolean).join(" · "));
      add(button, "span", "", reason);
      button.onclick = () => model.send({ act: "point", value: at });
    });
    if (findings.length > MOST_FINDINGS) add($(".kal-findings"), "p", "", "The rest are in inspector.report.");
  }

  $(".kal-picker").hidden = streams.length < 2;
  streams.forEach(({ title, verdict }, turn) => picker.add(new Option(verdict ? `${title} (${verdict})` : title, turn)));
  picker.onchange = () => model.send({ act: "stream", value: Number(picker.value) });
  slider.max = events.length;
  slider.oninput = () => seek(Number(slider.value));
  let searching;
  filter.oninput = () => {
    listRows();
    clearTimeout(searching);
    searching = setTimeout(() => model.send({ act: "search", value: filter.value.trim() }), 150);
  };
  fold.onchange = listRows;
  list.onscroll = drawRows;
  list.onkeydown = (event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    const row = event.key === "ArrowDown" ? rows.find((r) => r.last >= position) : rows.findLast((r) => r.last + 1 < position);
    if (row) seek(row.last + 1);
    event.preventDefault();
  };
  el.onkeydown = (event) => event.key.startsWith("Arrow") && event.stopPropagation(); // or a host moves to another cell
  for (const button of el.querySelectorAll("[data-to]")) {
    button.onclick = () => seek({ first: 0, back: position - 1, on: position + 1, last: events.length }[button.dataset.to]);
  }
  const play = () => model.send({ act: "play", value: Number(speed.value) });
  $(".kal-play").onclick = () => (model.get("cursor").speed ? model.send({ act: "pause" }) : play());
  speed.onchange = () => model.get("cursor").speed && play();
  $(".kal-detail").onclick = (event) => event.target.closest(".kal-whole") && model.send({ act: "whole" });

  model.on("change:cursor", showCursor);
  model.on("change:matches", listRows);
  const ticking = setInterval(showClock, 100);
  const sizes = new ResizeObserver(reveal);
  sizes.observe(list);
  listFindings();
  listRows();
  showCursor();
  return () => {
    clearInterval(ticking);
    sizes.disconnect();
  };
}

export default { render };
