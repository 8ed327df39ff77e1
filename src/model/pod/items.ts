import type { Fields } from '../fields.ts';

/** A container, a volume or a variable, as a manifest has it. */
export interface Named extends Fields {
  name: string;
}

export interface VolumeMount extends Named {
  mountPath: string;
  subPath?: string;
  readOnly?: boolean;
}
