/** Moving through time: the scrubber, the date field, steps, jumps and playback. */

import type { Clock } from "../clock";
import type { Series } from "../data/series";
import { element, onDrag, setText, write } from "../dom";
import { clamp } from "../numbers";
import type { Page, Panel } from "../page";
import type { Scene } from "../scene";

/** A date field is rebuilt whenever it is written, which is too dear for every frame. */
const FIELD_PAUSE_MS = 150;

export function transportPanel({ player, clock }: Page): Panel & { togglePlay(): void } {
  const scrubber = element("input", "scrubber");
  const field = element("input", "moment");
  const speed = element("select", "speed");
  const play = element("button", "play");
  let frame = 0;
  let fieldWrittenAt = 0;
  /** The view's time when the field was last written, or typed in. */
  let fieldHolds: number | null = Number.NaN;
  let bounded: Series | null = null;
  if (clock.months) field.setAttribute("type", "month");

  function setBounds(series: Series): void {
    bounded = series;
    const [first, last] = [series.timeAt(0), series.timeAt(series.origins.length - 1)];
    scrubber.max = String(series.origins.length - 1);
    field.min = clock.toField(first);
    field.max = clock.toField(last);
    write("period-start", clock.label(first));
    write("period-end", clock.label(last));
  }

  function showPosition(series: Series): void {
    const position = player.position();
    const now = series.timeAt(position);
    scrubber.value = String(position);
    scrubber.setAttribute("aria-valuetext", clock.label(now));
    write("moment-note", outsideNote(series, player.view.at, clock));
    // Writing to the field would undo what is being typed.
    if (document.activeElement === field && fieldHolds === player.view.at) return;
    if (player.playing && performance.now() - fieldWrittenAt < FIELD_PAUSE_MS) return;
    field.value = clock.toField(now);
    fieldHolds = player.view.at;
    fieldWrittenAt = performance.now();
  }

  function setPlaying(playing: boolean): void {
    cancelAnimationFrame(frame);
    player.playing = playing;
    setText(play, playing ? "Pause" : "Play");
  }

  function togglePlay(): void {
    if (player.scene?.ahead) return;
    setPlaying(!player.playing);
    if (player.playing && player.position() >= Number(scrubber.max)) player.seek(0);
    else player.update();
    let owed = 1;
    let before: number | null = null;
    const advance = (now: number) => {
      // A hidden tab gets no frames, and must not leap when it returns.
      owed += (Math.min(now - (before ?? now), 250) / 1000) * player.view.speed;
      before = now;
      if (owed >= 1) player.seek(player.position() + Math.floor(owed));
      owed %= 1;
      if (player.position() >= Number(scrubber.max)) togglePlay();
      else frame = requestAnimationFrame(advance);
    };
    if (player.playing) frame = requestAnimationFrame(advance);
  }

  play.addEventListener("click", togglePlay);
  speed.addEventListener("change", () => player.update({ speed: Number(speed.value) }));
  scrubber.addEventListener("input", () => player.seek(scrubber.valueAsNumber));
  followFingers(scrubber, (position) => player.seek(position));
  element("button", "back").addEventListener("click", () => player.step(-1));
  element("button", "forward").addEventListener("click", () => player.step(1));
  field.addEventListener("change", () => {
    const at = clock.fromField(field.value);
    if (Number.isNaN(at)) return;
    fieldHolds = at;
    setPlaying(false);
    player.update({ at, ahead: false });
  });
  // Playback would overwrite what is typed.
  field.addEventListener("keydown", ({ key }) => {
    if (player.playing && key !== "Tab" && key !== "Shift") togglePlay();
  });
  field.addEventListener("blur", () => {
    if (player.scene) field.value = clock.toField(player.scene.series.timeAt(player.position()));
  });
  for (const kind of ["best", "worst", "volatile"] as const) {
    const jump = ({ series, view, target, isTested }: Scene) => {
      const moments = isTested ? series.moments(kind, view.model, target) : [];
      setPlaying(false);
      // Another press goes to the runner-up.
      player.seek(moments[(moments.indexOf(player.position()) + 1) % moments.length]);
    };
    element("button", `jump-${kind}`).addEventListener("click", () => player.whenLoaded(jump));
  }

  return {
    togglePlay,
    choose(view) {
      if (view.game || view.ahead) setPlaying(false);
      if (speed.value !== String(view.speed)) speed.value = String(view.speed);
    },
    draw({ series, ahead }) {
      if (ahead) return setPlaying(false);
      if (series !== bounded) setBounds(series);
      showPosition(series);
    },
    fail() {
      setPlaying(false);
      if (bounded) showPosition(bounded);
    },
  };
}

/** Empty unless the chosen time lies outside the series' test origins. */
function outsideNote(series: Series, at: number | null, clock: Clock): string {
  const [first, last] = [series.timeAt(0), series.timeAt(series.origins.length)];
  if (at === null || clock.toField(clamp(at, first, last)) === clock.toField(at)) return "";
  const which = at < first ? "first" : "last";
  return `That lies outside the replay, which runs from ${clock.label(first)} to ${clock.label(last)}. This is its ${which} forecast.`;
}

/** A range input jumps as soon as a scroll starts on it, so on touch screens its parent stands in. */
function followFingers(scrubber: HTMLInputElement, seek: (position: number) => void): void {
  const surface = scrubber.parentElement;
  if (!surface) return;
  const follow = ({ clientX }: MouseEvent) => {
    const { left, width } = element("canvas", "overview").getBoundingClientRect();
    seek(Math.round(clamp((clientX - left) / width, 0, 1) * Number(scrubber.max)));
  };
  onDrag(surface, ({ target }) => (target === scrubber ? null : follow));
  surface.addEventListener("click", (event) => {
    if (event.target === scrubber) return;
    scrubber.focus({ preventScroll: true });
    follow(event);
  });
}
