export interface Measurement {
  what: string;
  value: number;
  /** The target. Without one, the number is only reported. */
  atMost?: number;
  /** Lines that explain the number. */
  details?: string[];
}

export interface Scenario {
  name: string;
  about: string;
  run(): Promise<Measurement[]>;
}
