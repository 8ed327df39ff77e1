// The types of spec.x-sidecar. schemas/plugin.schema.json is the authority.

import type { Fields } from '../fields.ts';
import type { Named, VolumeMount } from '../pod/items.ts';

export const ARCHITECTURES = ['amd64', 'arm64'] as const;

export type Architecture = (typeof ARCHITECTURES)[number];

/** One text for all nodes, in which `{arch}` stands for the architecture, or a text for each. */
export type PerArchitecture = string | Partial<Record<Architecture, string>>;

export interface Tool {
  name: string;
  url?: PerArchitecture;
  sha256?: PerArchitecture;
  image?: string;
  path?: PerArchitecture;
}

export type Quantities = Record<string, string | number>;

export interface SidecarRequest {
  image?: string;
  downloadImage?: string;
  imagePullPolicy?: string;
  tools?: Tool[];
  env?: Named[];
  envFrom?: Fields[];
  resources?: { requests?: Quantities; limits?: Quantities };
  securityContext?: { runAsUser?: number; runAsGroup?: number; readOnlyRootFilesystem?: boolean };
  volumes?: Named[];
  volumeMounts?: VolumeMount[];
  token?: boolean;
  workload?: string;
}

export const ARCHITECTURE_MARK = '{arch}';

/** Where each tool is mounted. It is on the PATH of nearly every image, ahead of /usr/bin. */
export const TOOL_DIRECTORY = '/usr/local/bin';

export function forArchitecture(value: PerArchitecture | undefined, architecture: Architecture): string | undefined {
  return (typeof value === 'object' ? value[architecture] : value)?.replaceAll(ARCHITECTURE_MARK, architecture);
}

export function variesByArchitecture(value: PerArchitecture | undefined): boolean {
  return new Set(ARCHITECTURES.map((architecture) => forArchitecture(value, architecture))).size > 1;
}
