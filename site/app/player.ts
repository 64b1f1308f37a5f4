/** Holds the view, and keeps the page showing it. Of many quick changes, the latest wins. */

import type { Composer } from "./composer";
import { positionOf, type Scene, withWhatIf } from "./scene";
import { TOTALS_KEYS, type View } from "./view";

/** A part of the page. */
export interface Panel {
  /** The visitor changed the view. Its scene follows when it has been computed. */
  choose?(view: View): void;
  draw?(scene: Scene): void;
  /** Slow work for when the view rests. It is dropped at the first yield after a change. */
  elaborate?(scene: Scene): AsyncIterable<void>;
  fail?(error: Error): void;
}

/** While earlier forecasts are filled in. A redraw costs more than most forecasts. */
const REDRAW_MS = 200;
/** How long a download may hold up a newer view. */
const PATIENCE_MS = 250;
/** The edits of "What if" belong to one origin of one series. */
const ORIGIN_KEYS = ["instrument", "at", "ahead"] as const;
const SUBJECT_KEYS = ["instrument", "target", "model"] as const;
const SAME_SCENE_KEYS = ["edits", "asking", ...TOTALS_KEYS];

export class Player {
  /** What is on screen. */
  scene: Scene | null = null;
  playing = false;
  /** The last scene that was drawn: a visitor can still move away from a failure. */
  private landmark: Scene | null = null;
  private deferred: ((scene: Scene) => void) | null = null;
  private readonly panels: Panel[] = [];
  private stale = true;
  private working = false;
  private drawnAt = 0;

  constructor(
    public view: View,
    private readonly composer: Composer,
  ) {}

  add(...panels: Panel[]): void {
    this.panels.push(...panels);
  }

  update(chosen: Partial<View> = {}): void {
    const view = { ...this.view, ...chosen };
    const hasMoved = ORIGIN_KEYS.some((key) => view[key] !== this.view[key]);
    if (view.edits.length && (view.game || (hasMoved && !chosen.edits))) view.edits = [];
    if (view.game) view.asking = false;
    this.view = view;
    this.stale = true;
    for (const panel of this.panels) panel.choose?.(this.view);
    if (!this.working) void this.work();
  }

  /** Does what needs the chosen series' dates: at once, or when that series is on screen. */
  whenLoaded(action: (scene: Scene) => void): void {
    const scene = this.chosenScene();
    this.deferred = scene ? null : action;
    if (scene) action(scene);
  }

  /** Of the chosen test origin, which may not be on screen yet. */
  position(): number {
    return this.landmark ? positionOf(this.composer.replay, this.landmark.series, this.view) : 0;
  }

  seek(position: number): void {
    const scene = this.chosenScene();
    if (!scene || (scene.ahead && (this.view.ahead || !scene.isTested))) return;
    this.update({ at: scene.series.timeAt(position), ahead: false });
  }

  step(count: number): void {
    this.whenLoaded(() => this.seek(this.position() + count));
  }

  /** The last scene, unless it is of another series, target or model than those now chosen. */
  private chosenScene(): Scene | null {
    const { landmark, view } = this;
    return SUBJECT_KEYS.every((key) => landmark?.view[key] === view[key]) ? landmark : null;
  }

  private async work(): Promise<void> {
    this.working = true;
    while (this.stale) {
      this.stale = false;
      try {
        const scene = this.sceneToChange() ?? (await this.compose());
        if (scene) await this.show(await withWhatIf(scene));
      } catch (error) {
        this.scene = this.deferred = null;
        for (const panel of this.panels) panel.fail?.(error as Error);
      }
    }
    this.working = false;
  }

  /** The scene on screen, where only "What if" or the totals have changed. */
  private sceneToChange(): Scene | null {
    const { scene, view } = this;
    const keys = (Object.keys(view) as (keyof View)[]).filter((x) => view[x] !== scene?.view[x]);
    const isEdit = keys.length > 0 && keys.every((key) => SAME_SCENE_KEYS.includes(key));
    return scene && isEdit ? { ...scene, view } : null;
  }

  private async compose(): Promise<Scene | null> {
    const scene = await this.unlessOvertaken(this.composer.gather(this.view, this.playing));
    return scene && this.composer.addForecasts(scene, this.playing);
  }

  private unlessOvertaken(loading: Promise<Scene>): Promise<Scene | null> {
    let timer = 0;
    const overtaken = new Promise<null>((resolve) => {
      timer = setInterval(() => this.stale && resolve(null), PATIENCE_MS);
    });
    return Promise.race([loading, overtaken]).finally(() => clearInterval(timer));
  }

  private async show(scene: Scene): Promise<void> {
    this.draw(scene);
    if (this.stale) return;
    let undrawn = false;
    for await (const _ of this.composer.fillTrails(scene)) {
      if (this.stale) return;
      undrawn = performance.now() - this.drawnAt < REDRAW_MS;
      if (!undrawn) this.draw(scene);
    }
    if (undrawn) this.draw(scene);
    for (const panel of this.playing ? [] : this.panels) {
      if (this.stale) return;
      for await (const _ of panel.elaborate?.(scene) ?? []) if (this.stale) return;
    }
  }

  private draw(scene: Scene): void {
    this.scene = this.landmark = scene;
    for (const panel of this.panels) panel.draw?.(scene);
    this.drawnAt = performance.now();
    if (this.deferred) this.whenLoaded(this.deferred);
  }
}
