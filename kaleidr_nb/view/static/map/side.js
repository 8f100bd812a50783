// The browser's side of one display of the map, and the companion widget's entry point.
// None of it waits for the kernel, so it works while a cell blocks and in a saved page.

const AROUND_A_QUESTION = { padding: [48, 48, 48, 48], mostPadding: 0.8, maxZoom: 16 };
const SETTLE_MS = 50; // ipyleaflet takes a layer off some time before it adds the one that replaces it

class MapSide {
  constructor(view, companion, shared) {
    Object.assign(this, { view, companion, map: view.obj, container: view.obj.getContainer(), scale: 1, endings: [] });
    this.popups = new Popups(this);
    this.names = new Names(this);
    this.marks = new Marks(this);
    this.camera = new Camera(this, shared);
    shared.sides.add(this);
    this.onClose(() => shared.sides.delete(this));
    this.listen(view, "remove", () => this.close());
    this.listen(this.map, "unload", () => this.close());
    this.listen(companion, "change:subject", () => this.nextAnswer());
    this.listen(companion, "change:attributions", () => this.showAttributions());
    this.listen(companion, "msg:custom", ({ open }) => (open ? this.goTo(...open) : this.popups.close()));
    this.listen(this.map, "layeradd layerremove", ({ layer }) => layer.getTileUrl && queueMicrotask(() => this.showAttributions()));
    this.listen(this.map, "contextmenu", ({ latlng, originalEvent }) => this.offerSpot(latlng, originalEvent));
    this.listen(this.map, "keydown", ({ originalEvent: event }) => {
      if (event.key === "Enter" && event.target === this.container) this.offerSpot(this.map.getCenter(), event);
    });
    if (view.el.matches(".kal-own-map")) this.container.ariaLabel = "Map";
    this.showAttributions();
    this.onClose(() => this.showAttributions([]));

    this.gauge = this.container.appendChild(make("div", "kal-gauge")); // 100 px times --kal-scale wide
    const sizes = new ResizeObserver(() => this.resized());
    [this.container, this.gauge].forEach((element) => sizes.observe(element));
    this.onClose(() => (sizes.disconnect(), this.gauge.remove()));
  }

  // For the transcript.

  // `turn` is the answer whose link this is. Its own links, such as a route's steps, leave it isolated.
  goTo(title, lat, lng, focus, turn) {
    if (this.marks.only && this.marks.only !== turn && !this.marks.find(title, lat)) this.showOnly(null);
    const layer = this.marks.find(title, lat, lng) ?? this.marks.find(title, lat);
    const position = layer?.getLatLng() ?? L.latLng(lat, lng + 360 * Math.round((this.map.getCenter().lng - lng) / 360));
    if (focus !== undefined) this.container.scrollIntoView({ block: "nearest" });
    this.camera.hold(); // ends a move under way at its zoom
    this.camera.release();
    this.map.panTo(position, { animate: false });
    if (layer) this.popups.showOne(layer, focus);
    else this.popups.openAt(position, this.popups.box(title), { mark: { title, lat }, focus });
  }

  light(title, lat) {
    this.names.lit = title === null || lat === null ? null : { title, lat };
    this.names.draw();
  }

  lightQuestion(turn) {
    if (turn === this.names.litTurn) return;
    this.names.litTurn = turn;
    this.names.draw();
  }

  isolate(turn) {
    this.popups.close();
    this.showOnly(turn === null ? null : String(turn));
    const { bounds } = this.marks;
    if (bounds.isValid()) this.camera.frame({ ...AROUND_A_QUESTION, bounds });
  }

  clearSpot() {
    this.names.spot = null;
    this.names.draw();
  }

  // For its parts.

  get isVisible() {
    return this.container.clientWidth > 0 && this.container.clientHeight > 0;
  }

  // The widget that this display is in, unless the user shows their map by itself.
  get root() {
    return this.container.closest(`.${this.companion.get("owner")}`);
  }

  listen(source, events, handler) {
    source.on(events, handler);
    this.onClose(() => source.off(events, handler));
  }

  onClose(ending) {
    this.endings.push(ending);
  }

  close() {
    this.isClosed = true;
    this.endings.splice(0).forEach((ending) => ending());
  }

  send(message) {
    if (this.isClosed || this.companion.get("is_frozen")) return;
    try {
      this.companion.send(message);
    } catch {
      // The kernel has gone, as after a restart, and the map works on without it.
    }
  }

  tell(name, detail) {
    this.root?.querySelector(".kal-panel")?.dispatchEvent(new CustomEvent(name, { detail }));
  }

  point(layer) {
    this.tell("kal-point", layer && { title: detailsOf(layer).title, lat: layer.getLatLng().lat, turns: turnsOf(layer) });
  }

  showOnly(turn) {
    if (turn === this.marks.only) return;
    this.marks.only = turn;
    this.marks.dressAll();
    this.camera.report(); // the kernel places the names for what shows
    this.tell("kal-isolate", turn);
  }

  refreshSoon(gone) {
    if (gone?.getLatLngs && this.popups.open && !this.popups.open.layer) this.popups.close(); // a step of that route
    this.refreshing ??= requestAnimationFrame(() => {
      this.refreshing = null;
      if (this.isClosed) return;
      this.names.draw();
      clearTimeout(this.rechecking);
      this.rechecking = setTimeout(() => this.isClosed || this.popups.recheck(), SETTLE_MS);
    });
  }

  resized() {
    if (!this.isVisible) return;
    if (this.root) this.root.kalSide = this;
    const scale = this.gauge.offsetWidth / 100 || 1;
    if (scale !== this.scale) {
      this.scale = scale;
      this.marks.dressAll();
    }
    this.map.invalidateSize({ animate: false });
    this.camera.hold();
    this.camera.report();
  }

  nextAnswer() {
    this.popups.close();
    this.marks.restore();
    this.showOnly(null);
  }

  offerSpot(position, event) {
    if (!this.root?.kalPanel?.get("controls").chat) return;
    L.DomEvent.stop(event); // or the notebook opens its own menu
    const box = this.popups.box();
    const button = box.appendChild(make("button", "kal-chip", "Ask about this spot"));
    button.onclick = (click) => {
      click.stopPropagation();
      this.popups.close();
      this.names.spot = position;
      this.names.draw();
      this.tell("kal-spot", { lat: position.lat, lng: position.wrap().lng });
    };
    this.popups.openAt(position, box, {});
    button.focus({ preventScroll: true });
  }

  // An empty layer carries them to whatever attribution control the map has. None repeats a tile layer's.
  showAttributions(wanted = this.isClosed ? [] : this.companion.get("attributions")) {
    const said = [];
    this.map.eachLayer((layer) => {
      if (layer.getTileUrl) said.push(new DOMParser().parseFromString(layer.getAttribution() ?? "", "text/html").body);
    });
    const plain = (text) => text.toLowerCase().replace(/\(c\)|[^\p{L}\p{N}]/gu, "");
    const links = (body, url) => !url || [...body.querySelectorAll("a")].some((a) => a.href.replace("//www.", "//") === url.replace("//www.", "//"));
    const isSaid = ({ text, url }) => said.some((body) => plain(body.textContent).includes(plain(text)) && links(body, url));
    const attribution = wanted.map((item) => (isSaid(item) ? item.rest : item.html)).filter(Boolean).join(" | ");
    if (attribution === (this.carrier?.getAttribution() ?? "")) return;
    // Leaflet forgets to remove the attribution of a layer that was there before its control.
    this.map.attributionControl?.removeAttribution(this.carrier?.getAttribution());
    this.carrier?.remove();
    this.carrier = attribution ? L.layerGroup([], { attribution }).addTo(this.map) : null;
  }
}

function showToggles(companion, el) {
  const focused = el.contains(document.activeElement) && document.activeElement.dataset.kind;
  el.replaceChildren();
  for (const { kind, label, on, problem } of companion.get("toggles")) {
    const button = el.appendChild(make("button", "kal-chip", label));
    button.dataset.kind = kind;
    button.ariaPressed = on;
    button.onclick = (event) => (event.stopPropagation(), companion.send({ act: "toggle", value: kind }));
    if (kind === focused) button.focus({ preventScroll: true });
    if (problem) Object.assign(el.appendChild(make("div", "kal-problem", problem)), { role: "status" });
  }
}

export default () => {
  const shared = { sides: new Set(), released: undefined, mover: null };
  let companion; // a view's own handle on the model drops its listeners when ipyleaflet rebuilds the controls

  async function attach() {
    const map = await companion.widget_manager.get_model(companion.get("map_id"));
    for (const pending of Object.values(map.views ?? {})) {
      pending.then((view) => {
        const isNew = view.obj && ![...shared.sides].some((side) => side.map === view.obj);
        if (isNew) new MapSide(view, companion, shared);
      });
    }
  }

  return {
    initialize({ model }) {
      companion = model;
      return () => [...shared.sides].forEach((side) => side.close());
    },
    // Each display of the map renders its controls, and so this.
    render({ model, el }) {
      el.classList.add("kal-toggles");
      model.on("change:toggles", () => showToggles(model, el));
      showToggles(model, el);
      attach();
    },
  };
};
