/** Holds the view, and keeps the page showing it. Of many quick changes, the latest wins. */

import type { Composer, Scene } from "./scene";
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

  update(changes: Partial<View> = {}): void {
    this.view = { ...this.view, ...changes };
    this.stale = true;
    for (const panel of this.panels) panel.choose?.(this.view);
    if (!this.working) void this.work();
  }

  /** Counts from the chosen origin, which may be ahead of the one on screen. */
  position(): number {
    const { at } = this.view;
    if (!this.landmark) return 0;
    return at === null ? this.landmark.position : this.landmark.series.positionAt(at);
  }

  seek(position: number): void {
    if (this.landmark) this.update({ at: this.landmark.series.timeAt(position) });
  }

  private async work(): Promise<void> {
    this.working = true;
    while (this.stale) {
      this.stale = false;
      try {
        const scene = await this.unlessOvertaken(this.composer.gather(this.view, this.playing));
        if (scene) await this.show(await this.composer.addForecasts(scene, this.playing));
      } catch (error) {
        this.scene = null;
        for (const panel of this.panels) panel.fail?.(error as Error);
      }
    }
    this.working = false;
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
