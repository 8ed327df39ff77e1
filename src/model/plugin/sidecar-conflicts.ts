// The mistakes in spec.x-sidecar that its JSON Schema cannot see. Many would make the API server refuse the workload
// (Kubernetes 1.34, pkg/apis/core/validation/validation.go).

import { resolvePath } from '../../text/path.ts';
import type { Path } from '../../yaml/node.ts';
import { dig, listOf, mapOf, textOf } from '../fields.ts';
import {
  canonical,
  CONFIG_DIRECTORY,
  isWithin,
  SERVER_DIRECTORY,
  SOCKET_DIRECTORY,
  TOKEN_DIRECTORY,
} from '../paths.ts';
import type { Named } from '../pod/items.ts';
import {
  ARCHITECTURE_MARK,
  ARCHITECTURES,
  forArchitecture,
  type SidecarRequest,
  type Tool,
  TOOL_DIRECTORY,
  variesByArchitecture,
} from './sidecar-request.ts';

interface Conflict {
  /** Below spec.x-sidecar. */
  path: Path;
  /** Completes a sentence that starts with the field. */
  predicate: string;
  fix: string;
}

const UNITS: Record<string, number> = {
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
};

function amountOf(quantity: string | number): number {
  const unit = /[a-z]+$/i.exec(String(quantity))?.[0] ?? '';
  return Number.parseFloat(String(quantity)) * (UNITS[unit] ?? 1);
}

function* repeats(list: Path, field: string, keys: readonly string[]): Generator<Conflict> {
  const index = keys.findIndex((key, at) => keys.indexOf(key) < at);
  if (index >= 0)
    yield { path: [...list, index, field], predicate: 'repeats that of an earlier item', fix: 'Remove one of them.' };
}

function* downloadConflicts({ url, sha256, path: member }: Tool, path: Path): Generator<Conflict> {
  const fix = 'Download the file, check it, and give what sha256sum prints for it.';
  if (sha256 === undefined) yield { path, predicate: 'has a url but no sha256', fix };
  if (typeof sha256 === 'string' && variesByArchitecture(url))
    yield {
      path: [...path, 'sha256'],
      predicate: 'is one checksum, but the url differs by architecture',
      fix: 'Write sha256: {amd64: …, arm64: …}, with the architectures of your nodes.',
    };
  for (const architecture of ARCHITECTURES) {
    const address = forArchitecture(url, architecture);
    if (forArchitecture(sha256, architecture) === undefined) {
      if (typeof url === 'object' && address)
        yield { path: [...path, 'sha256'], predicate: `has no ${architecture}, though the url has`, fix };
      continue;
    }
    for (const [field, value] of Object.entries({ url, path: member })) {
      if (value !== undefined && forArchitecture(value, architecture) === undefined)
        yield { path: [...path, field], predicate: `has no ${architecture}, though sha256 has`, fix: 'Add it.' };
    }
    const file = address?.replace(/[?#].*/, '') ?? '';
    if (/\.(?:zip|xz|bz2|zst|tar)$|(?<!\.tar)\.gz$/.test(file))
      yield {
        path: [...path, 'url'],
        predicate: 'is packed in a format other than .tar.gz',
        fix: 'Give the URL of the program itself or of a .tar.gz, or take the tool from an image.',
      };
    if (member === undefined && /\.(?:tar\.gz|tgz)$/.test(file))
      yield {
        path,
        predicate: 'is an archive with no path',
        fix: 'Add the path that "tar -tzf" lists for the program.',
      };
  }
}

function* toolConflicts(tool: Tool, path: Path): Generator<Conflict> {
  if ((tool.url === undefined) === (tool.image === undefined))
    yield { path, predicate: 'needs either a url or an image', fix: 'Give url and sha256, or image and path.' };
  else if (tool.url !== undefined) yield* downloadConflicts(tool, path);
  else if (tool.sha256 !== undefined)
    yield {
      path: [...path, 'sha256'],
      predicate: 'is only for a url',
      fix: 'Remove it, and pin the image by its digest.',
    };
  else if (typeof tool.path !== 'string' || !tool.path.startsWith('/') || tool.path.includes(ARCHITECTURE_MARK))
    yield {
      path: tool.path === undefined ? path : [...path, 'path'],
      predicate: 'needs the one absolute path of the program in the image',
      fix: `Write, for example, path: ${TOOL_DIRECTORY}/${tool.name}.`,
    };
}

function* variableConflicts({ env = [], envFrom = [] }: SidecarRequest): Generator<Conflict> {
  yield* repeats(['env'], 'name', namesOf(env));
  for (const [index, { value, valueFrom }] of env.entries()) {
    if (value && valueFrom !== undefined)
      yield { path: ['env', index], predicate: 'has both value and valueFrom', fix: 'Remove one of them.' };
  }
  for (const [index, { secretRef, configMapRef }] of envFrom.entries()) {
    if ((secretRef === undefined) === (configMapRef === undefined))
      yield {
        path: ['envFrom', index],
        predicate: 'needs either a secretRef or a configMapRef',
        fix: 'Give each an item of its own.',
      };
  }
}

function projectedPaths(volume: Named): string[] {
  return listOf(dig(volume, 'projected', 'sources'))
    .flatMap((source) => Object.values(mapOf(source)))
    .flatMap((projection) => [projection, ...listOf(dig(projection, 'items'))])
    .flatMap((file) => textOf(dig(file, 'path')) || []);
}

function* volumeConflicts({ volumes = [], volumeMounts = [], tools = [], token }: SidecarRequest): Generator<Conflict> {
  yield* repeats(['volumes'], 'name', namesOf(volumes));
  for (const [index, volume] of volumes.entries()) {
    const path = ['volumes', index];
    const files = projectedPaths(volume);
    if (new Set(files).size < files.length)
      yield { path, predicate: 'projects two files to one path', fix: 'Give each a path of its own.' };
    if (!volumeMounts.some(({ name }) => name === volume.name))
      yield { path, predicate: 'is not mounted', fix: 'Add it to volumeMounts, or remove it.' };
  }
  const mountPaths = volumeMounts.map(({ mountPath }) => canonical(resolvePath('', mountPath)));
  yield* repeats(['volumeMounts'], 'mountPath', mountPaths);
  const reserved = [
    CONFIG_DIRECTORY,
    SOCKET_DIRECTORY,
    SERVER_DIRECTORY,
    ...tools.map(({ name }) => `${TOOL_DIRECTORY}/${name}`),
    ...(token === undefined ? [] : [TOKEN_DIRECTORY]),
  ];
  for (const [index, mountPath] of mountPaths.entries()) {
    const taken = reserved.find((path) => isWithin(mountPath, path));
    if (taken)
      yield {
        path: ['volumeMounts', index, 'mountPath'],
        predicate: `is within ${taken}, which cmp-guard mounts`,
        fix: 'Choose another path.',
      };
  }
}

function namesOf(items: readonly { name: string }[]): string[] {
  return items.map(({ name }) => name);
}

export function* conflictsIn(request: SidecarRequest): Generator<Conflict> {
  const { tools = [], resources: { requests = {}, limits = {} } = {} } = request;
  yield* repeats(['tools'], 'name', namesOf(tools));
  for (const [index, tool] of tools.entries()) yield* toolConflicts(tool, ['tools', index]);
  yield* variableConflicts(request);
  yield* volumeConflicts(request);
  for (const [resource, requested] of Object.entries(requests)) {
    if (amountOf(requested) > amountOf(limits[resource] ?? requested))
      yield {
        path: ['resources', 'requests', resource],
        predicate: 'is above its limit',
        fix: 'Lower the request, or raise the limit.',
      };
  }
}
