import type { Written } from "../../context/storage.ts";

/** What a run's writes have made. None of it counts until the run has succeeded and its statement records it. */
export class Effects {
  readonly written: Written[] = [];
  /** Send the rows of foreign writes, which cannot be taken back, and so come last. */
  readonly deliveries: (() => Promise<void>)[] = [];
  /** For the command tag. */
  rows = 0;
}
