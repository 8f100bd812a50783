// The transcript: shows the HTML that the kernel made, and sends clicks back.

const SHELL = `
  <div class="kal-divider" role="separator" aria-orientation="vertical" aria-label="The map's share of the width" tabindex="0"></div>
  <header class="kal-bar">
    <b class="kal-title"></b><span class="kal-badge"></span>
    <button class="kal-clear" data-act="clear">Clear</button>
    <button class="kal-full"><svg viewBox="0 0 16 16" aria-hidden="true">
      <path d="M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4"/><path d="M6 2v4H2M14 6h-4V2M10 14v-4h4M2 10h4v4"/>
    </svg></button>
  </header>
  <div class="kal-log" role="log" aria-label="Conversation" tabindex="0"></div>
  <div class="kal-undo">Cleared. <button class="kal-chip" data-act="undo">Undo</button></div>
  <details class="kal-samples" open><summary>Sample questions</summary><div class="kal-chips"></div></details>
  <div class="kal-hint" role="status"></div>
  <div class="kal-near" hidden><button class="kal-chip" aria-label="Remove the spot" title="Remove the spot">📍 Near the marked spot <small>✕</small></button></div>
  <form class="kal-ask">
    <div class="kal-box"><textarea rows="1" dir="auto" aria-label="Your question"></textarea></div>
    <button type="button" class="kal-stop" data-act="stop">Stop</button>
    <button class="kal-send">Ask</button>
  </form>
  <footer class="kal-cost"></footer>
  <style class="kal-hiding"></style>`;

const BILLED = '[data-act="choose"], [data-act="retry"], .kal-form button';

// A button or an input never turns into another, or a key meant for the old one would press the new one.
const identity = (node) => [node.nodeName, node.dataset?.turn, node.dataset?.act, node.name].join();

// Changes only what differs, so that a selection, the focus and open folds outlive a paint.
function morph(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (identity(node) !== identity(wanted)) return node.replaceWith(wanted);
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (wanted.data.startsWith(node.data)) node.appendData(wanted.data.slice(node.length));
    else node.data = wanted.data;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === wanted.getAttribute(name)) continue;
    if (wanted.hasAttribute(name)) node.setAttribute(name, wanted.getAttribute(name));
    else node.removeAttribute(name);
  }
  const [have, want] = [[...node.childNodes], [...wanted.childNodes]];
  want.forEach((child, index) => (index < have.length ? morph(have[index], child) : node.append(child)));
  have.slice(want.length).forEach((child) => child.remove());
}

// Hides the plain outputs that stand in for the widget in a saved notebook, with their rows in JupyterLab.
// A copy of the notebook has the same names, so a cell with no widget on show keeps its own.
function hidingRule(names) {
  const plain = `:is(${names.map((name) => `.${CSS.escape(name)}`)})`;
  const row = `.jp-OutputArea-child:has(> .jp-OutputArea-output > ${plain})`;
  return `:is(${plain}, ${row}):not(.jp-Cell:not(:has(.kal-panel)) *) { display: none !important; }`;
}

function render(model, el, updates, outbox, mapBeside) {
  el.classList.add("kal-panel", "tex2jax_ignore", "mathjax_ignore");
  el.innerHTML = SHELL;
  const $ = (name) => el.querySelector(`.kal-${name}`);
  const [log, box] = [$("log"), el.querySelector("textarea")];
  const root = () => el.closest(".kaleidr");
  const entries = log.getElementsByTagName("article");
  const drafts = new FormDrafts(log);
  const closing = new AbortController();
  const side = () => mapBeside(root());
  const spot = new Spot(el, box, side, showDraft);
  const pointing = new Pointing(el, log, side);
  const lists = () => [...entries].flatMap((entry) => entry.kalList ?? []);
  const measureDivider = offerDivider($("divider"), root);
  offerFullScreen($("full"), root, closing.signal);

  // Follow the stream only while the reader is at the bottom.
  let [following, lastTop] = [!model.get("controls").frozen, 0];
  const checkFollowing = () => {
    if (log.scrollHeight - log.scrollTop - log.clientHeight < 8) following ||= log.scrollTop > lastTop;
    else if (log.scrollTop < lastTop) following = false;
    lastTop = log.scrollTop;
    log.style.overflowAnchor = following ? "" : "auto"; // an old turn gets its real height as it comes into view
  };
  const scrollTo = (entry) => (log.scrollTop += entry.getBoundingClientRect().top - log.getBoundingClientRect().top);
  let begun; // a list is read from its top, and then left to the reader
  const follow = () => {
    const last = log.lastElementChild;
    if (!last?.kalList) following && (log.scrollTop = log.scrollHeight);
    else if (following && last !== begun && log.clientHeight) scrollTo((begun = last));
    lastTop = log.scrollTop;
  };
  log.addEventListener("scroll", checkFollowing);

  let shownControls;
  function showControls(controls) {
    shownControls = controls;
    const running = (controls.running ?? null) !== null;
    $("title").textContent = controls.title ?? "";
    $("badge").textContent = controls.badge ?? "";
    const rule = hidingRule(controls.plain ?? []);
    if (rule !== $("hiding").textContent) $("hiding").textContent = rule; // or the whole page is styled anew
    $("cost").innerHTML = controls.cost ?? "";
    $("clear").hidden = $("ask").hidden = !controls.chat;
    $("samples").hidden = !controls.chat || !controls.samples.length || controls.mustChoose;
    $("samples").firstElementChild.textContent = controls.free ? "Recorded questions" : "Sample questions";
    $("undo").hidden = !controls.canUndo;
    $("stop").hidden = !running;
    $("stop").dataset.turn = controls.running;
    $("stop").disabled = controls.blocked;
    $("send").disabled = controls.mustChoose; // the box itself stays, with the focus and the draft
    showDraft();
    const chips = $("samples").lastElementChild;
    if (!chips.children.length) chips.append(...(controls.samples ?? []).map((text) => make("button", "kal-chip", text)));
  }

  function showDraft() {
    fitBox(box);
    const { chat, blocked, mustChoose } = shownControls;
    box.placeholder = mustChoose ? "Pick one of the choices above" : spot.position ? "Ask about this spot…" : "Ask a question…";
    let hint = "";
    if (chat && blocked) hint = "A cell is waiting for this answer. To stop it, interrupt the kernel.";
    else if (mustChoose && box.value && !outbox.waiting.size) hint = "Pick one of the choices above first. Your text stays here.";
    else if (outbox.holds(spot.requestFor(box.value.trim()))) hint = "That question is waiting already.";
    if (hint !== $("hint").textContent) $("hint").textContent = hint; // or a screen reader says it at every key
  }

  function entryAt(position) {
    const entry = updates.entryAt(position);
    if (entry?.matches(".kal-batch")) {
      entry.kalList = new BatchList(entry, (index) => updates.answerAt(position, index), side);
      entry.kalHtml = updates.slice(position, 0);
    }
    if (entry && outbox.holds({ turn: entry.dataset.turn })) for (const button of entry.querySelectorAll(BILLED)) button.disabled = true;
    return entry ?? entries[position] ?? Object.assign(make("article"), { hidden: true });
  }

  // A list keeps its search and its pick for as long as its rows are the same.
  function repaint(position) {
    const entry = entries[position];
    const list = entry.kalList;
    if (!list) morph(entry, entryAt(position));
    else if (entry.kalHtml !== updates.slice(position, 0)) entry.replaceWith(entryAt(position));
    else if (list.picked) morph(list.picked.lastElementChild, list.answer());
  }

  function paint(positions) {
    checkFollowing();
    const wasOnList = log.lastElementChild?.kalList;
    const [count, had, restoreDrafts] = [model.get("entries"), entries.length, drafts.save()];
    while (entries.length > count) entries[entries.length - 1].remove();
    const painted = positions.filter((position) => position < entries.length);
    painted.forEach(repaint);
    const firstWaiting = had < count && log.querySelector(".kal-waiting");
    for (let position = had; position < count; position++) {
      log.insertBefore(entryAt(position), firstWaiting);
      painted.push(position);
    }
    restoreDrafts(painted.map((position) => entries[position]));
    if (!count !== !had) $("samples").open = !count;
    if (!count || (wasOnList && count > had)) following = true;
    pointing.show();
    if (model.get("controls") !== shownControls) showControls(model.get("controls"));
    follow();
  }

  function showWaiting(turn) {
    checkFollowing();
    for (const node of log.querySelectorAll(".kal-waiting")) node.remove();
    log.append(...[...outbox.waiting.values()].map(waitingNode));
    follow();
    paint([...entries].flatMap((entry, position) => (turnOf(entry) === turn ? [position] : [])));
    showDraft();
  }

  function bill(request, label) {
    checkFollowing();
    following = true;
    outbox.send(request, label);
  }

  function ask(text, request = { act: "ask", value: text }) {
    $("samples").open = false;
    bill(request, text);
  }

  box.addEventListener("input", showDraft);
  el.addEventListener("keydown", submitOnEnter);
  el.addEventListener("submit", (event) => {
    event.preventDefault();
    const form = event.target;
    if (form !== $("ask")) {
      const value = Object.fromEntries(new FormData(form));
      return bill({ act: form.dataset.act, value, turn: turnOf(form) }, submitButton(form).textContent);
    }
    const text = box.value.trim();
    box.focus({ preventScroll: true });
    if (!text || outbox.holds(spot.requestFor(text))) return;
    box.value = "";
    ask(text, spot.requestFor(text));
    spot.set(null);
  });
  el.addEventListener("click", (event) => {
    if (event.target.matches(".kal-copy")) return copyAnswer(event.target);
    const target = event.target.closest("[data-act], [data-at], .kal-samples button");
    // The first click of two has moved things, so the second lands on something that was not aimed at.
    if (event.detail > 1 && event.target.closest(`${BILLED}, .kal-samples button`)) return event.preventDefault();
    if (!target || target.closest(".kal-form")) return;
    const { act, value, at, title } = target.dataset;
    if (at) return side()?.goTo(title, ...at.split(",").map(Number), event.detail === 0, turnOf(target));
    target.focus({ preventScroll: true }); // Safari leaves the focus of a clicked button to the notebook
    const request = { act, value, turn: turnOf(target) };
    if (!act) ask(target.textContent);
    else if (act === "choose") bill(request, target.textContent);
    else if (act === "retry") bill(request, target.closest("article").querySelector(".kal-question")?.textContent ?? "Retry");
    else model.send(request);
  });

  el.addEventListener("kal-pick", ({ detail }) => lists().forEach((list) => list.pickTurn(detail)));
  el.addEventListener("kal-isolate", ({ detail }) => lists().forEach((list) => list.followMap(detail)));

  const onTouched = () => paint(model.get("touched")[1]);
  const onMessage = ({ reveal }) => {
    const entry = log.querySelector(`[data-turn="${reveal}"]`);
    if (!entry) return;
    scrollTo(entry);
    following = entry === entries[entries.length - 1];
  };
  model.on("change:touched", onTouched);
  model.on("msg:custom", onMessage);
  outbox.addEventListener("change", ({ detail }) => showWaiting(detail), { signal: closing.signal });
  let kept; // the widget's root, which is known only once the panel is on the page
  const sizes = new ResizeObserver(() => {
    if (!kept && (kept = root())) keepKeyboard(kept, () => ($("ask").hidden ? log : box), closing.signal);
    side();
    measureDivider();
    follow();
  });
  sizes.observe(log);
  showWaiting();
  return () => {
    sizes.disconnect();
    closing.abort();
  };
}

export default () => {
  let updates, outbox, mapBeside;
  return {
    async initialize({ model }) {
      [updates, outbox] = [new Updates(model), new Outbox(model)];
      if (model.get("map")) mapBeside = await watchMap(model);
    },
    render: ({ model, el }) => render(model, el, updates, outbox, mapBeside),
  };
};
