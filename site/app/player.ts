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

export class Player {
  /** What is on screen. */
  scene: Scene | null = null;
  playing = false;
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
    if (!this.scene) return 0;
    return at === null ? this.scene.position : this.scene.series.positionAt(at);
  }

  seek(position: number): void {
    if (this.scene) this.update({ at: this.scene.series.timeAt(position) });
  }

  private async work(): Promise<void> {
    this.working = true;
    while (this.stale) {
      this.stale = false;
      try {
        await this.show(await this.composer.compose(this.view, this.playing));
      } catch (error) {
        this.scene = null;
        for (const panel of this.panels) panel.fail?.(error as Error);
      }
    }
    this.working = false;
  }

  private async show(scene: Scene): Promise<void> {
    this.draw(scene);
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
    this.scene = scene;
    for (const panel of this.panels) panel.draw?.(scene);
    this.drawnAt = performance.now();
  }
}
