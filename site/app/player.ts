/** Holds the view, and keeps the page showing it. Of many quick changes, the latest wins. */

import type { Composer } from "./composer";
import { type Scene, withWhatIf } from "./scene";
import type { View } from "./view";

/** A part of the page. */
export interface Panel {
  /** The visitor changed the view. Its scene follows when it has been computed. */
  choose?(view: View): void;
  draw?(scene: Scene): void;
  /** Slow work for when the view rests. It is dropped at the first yield after a change. */
  elaborate?(scene: Scene): AsyncIterable<void>;
  fail?(error: Error): void;
}

const REDRAW_MS = 50;
/** How long a download may hold up a newer view. */
const PATIENCE_MS = 250;
/** The changes of "What if" belong to one origin of one series. */
const ORIGIN_KEYS = ["instrument", "at", "ahead"] as const;

export class Player {
  /** What is on screen. */
  scene: Scene | null = null;
  playing = false;
  /** The last scene that was drawn: a visitor can still move away from a failure. */
  private landmark: Scene | null = null;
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
    if (hasMoved && !("changes" in chosen)) view.changes &&= [];
    if (view.game) view.changes = null;
    this.view = view;
    this.stale = true;
    for (const panel of this.panels) panel.choose?.(this.view);
    if (!this.working) void this.work();
  }

  /** Of the chosen origin, which may not be on screen yet. The forecast ahead comes last. */
  position(): number {
    const { at, ahead } = this.view;
    if (!this.landmark) return 0;
    const { series, position } = this.landmark;
    if (ahead) return series.origins.length;
    return at === null ? position : series.positionAt(at);
  }

  seek(position: number): void {
    if (!this.landmark?.isTested) return;
    const { series } = this.landmark;
    if (this.view.ahead && position >= series.origins.length) return;
    this.update({ at: series.timeAt(position), ahead: false });
  }

  /** A step on from the test period's last origin leads to the forecast ahead. */
  step(count: number): void {
    const isAtEnd = this.position() + 1 === this.landmark?.series.origins.length;
    if (isAtEnd && count > 0 && this.composer.ahead) this.update({ ahead: true });
    else this.seek(this.position() + count);
  }

  private async work(): Promise<void> {
    this.working = true;
    while (this.stale) {
      this.stale = false;
      try {
        const scene = this.sceneToChange() ?? (await this.compose());
        if (scene) await this.show(await withWhatIf(scene));
      } catch (error) {
        this.scene = null;
        for (const panel of this.panels) panel.fail?.(error as Error);
      }
    }
    this.working = false;
  }

  /** The scene on screen, where only the changes of "What if" are new. */
  private sceneToChange(): Scene | null {
    const { scene, view } = this;
    const differing = Object.entries(view).filter(
      ([key, x]) => x !== scene?.view[key as keyof View],
    );
    return scene && differing.map(([key]) => key).join() === "changes" ? { ...scene, view } : null;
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
  }
}
