// Holds the kernel's framing at the map's real size until the user moves, and reports what is shown.

class Camera {
  // `shared` is common to every display of the map: its sides, and the serial that the user has moved from.
  constructor(side, shared) {
    Object.assign(this, { side, shared, map: side.map, companion: side.companion });
    this.shutOutIpyleaflet(side.view);
    side.listen(this.map, "movestart", () => this.isMoving || this.release());
    side.listen(this.map, "zoomend", () => this.isMoving || this.hold()); // a zoom under way swallows a fit
    side.listen(this.map, "moveend", () => this.report());
    side.listen(this.companion, "change:framing", () => this.reframe());
  }

  get framing() {
    const framing = this.companion.get("framing");
    return framing && framing.serial !== this.shared.released ? framing : null;
  }

  // While its view is `dirty`, ipyleaflet neither follows the model's centre nor writes it. That keeps the
  // kernel's guess, and echoes of earlier centres, from undoing a framing that is held.
  shutOutIpyleaflet(view) {
    if (!view.kalCameras) {
      let dirty = view.dirty;
      view.kalCameras = new Set();
      const get = () => dirty || [...view.kalCameras].some((camera) => camera.framing);
      Object.defineProperty(view, "dirty", { get, set: (value) => (dirty = value) });
    }
    view.kalCameras.add(this);
    this.side.onClose(() => view.kalCameras.delete(this) && clearTimeout(this.reporting));
  }

  reframe() {
    const { view } = this.side;
    const isMover = this.shared.mover === this && this.shared.released === this.held;
    if (this.framing) this.hold(matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : this.framing.duration);
    // Python or another display has set the view, which ipyleaflet was made to leave aside.
    else if (!isMover && !view.dirty) this.map.setView(view.model.get("center"), view.model.get("zoom"), { animate: false });
    this.report();
  }

  // A framing of this display's own, which it too holds until the user moves or the kernel sends the next.
  frame(framing) {
    this.release();
    this.own = framing;
    this.fit(framing);
  }

  hold(duration = 0) {
    if (!this.framing) return this.own && this.side.isVisible && this.fit(this.own);
    this.own = null;
    this.held = this.framing.serial;
    if (this.side.isVisible) this.fit(this.framing, duration);
  }

  fit({ bounds, padding, mostPadding, maxZoom }, duration = 0) {
    const { x, y } = this.map.getSize();
    const [top, right, bottom, left] = padding;
    const across = Math.min(this.side.scale, (mostPadding * x) / (left + right));
    const down = Math.min(this.side.scale, (mostPadding * y) / (top + bottom));
    const options = { paddingTopLeft: [left * across, top * down], paddingBottomRight: [right * across, bottom * down], maxZoom };
    this.moving(() => {
      if (duration && !document.hidden) this.map.flyToBounds(bounds, { ...options, duration: duration / 1000 });
      else this.map.fitBounds(bounds, { ...options, animate: false });
    });
  }

  moving(move) {
    this.isMoving = true;
    try {
      move();
    } finally {
      this.isMoving = false;
    }
  }

  // The kernel must hear of this before ipyleaflet sends it the new centre.
  release() {
    this.own = null;
    if (!this.framing) return;
    Object.assign(this.shared, { released: this.framing.serial, mover: this });
    this.send();
  }

  report() {
    clearTimeout(this.reporting);
    this.reporting = setTimeout(() => this.send(), 30);
  }

  send() {
    const sides = [...this.shared.sides].filter((side) => side.isVisible);
    if (!sides.length) return;
    const widest = sides.reduce((best, side) => (side.map.getSize().x > best.map.getSize().x ? side : best));
    const zoom = Math.max(...sides.map(({ map }) => map.getZoom()));
    const corners = sides.flatMap(({ map }) => [map.getBounds().getNorthWest(), map.getBounds().getSouthEast()]);
    const all = L.bounds(corners.map((corner) => this.map.project(corner, zoom)));
    const viewOf = ({ lat, lng }, zoom, { x, y }) => [lat, lng, zoom, x, y];
    const serial = this.companion.get("framing")?.serial ?? null;
    this.side.send({
      act: "view",
      view: viewOf(widest.map.getCenter(), widest.map.getZoom(), widest.map.getSize()),
      cover: viewOf(this.map.unproject(all.getCenter(), zoom), zoom, all.getSize()),
      scale: widest.scale,
      only: this.side.marks.only,
      serial,
      moved: serial === this.shared.released,
    });
  }
}
