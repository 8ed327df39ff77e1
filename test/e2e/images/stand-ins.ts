// Public images cannot be pulled here, so each that the tests know is made of the machine's own programs.
import { type ArgocdRelease, program } from '../machine/programs.ts';
import { PAUSE_IMAGE } from '../node/settings.ts';
import * as layers from './layers.ts';
import { type Image, type Layer, parseReference, pushImage } from './registry.ts';

const PATH = 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
export const ALPINE = [layers.skeleton, layers.distribution, layers.alpine, layers.trust];
export const DEBIAN = [layers.skeleton, layers.distribution, layers.debian];

const image = (parts: Layer[], config: Image['config']): Image => ({
  layers: parts,
  config: { Env: [PATH], ...config },
});

const STAND_INS: [repository: RegExp, build: (tag: string) => Image | undefined][] = [
  [/^argoproj\/argocd$/, argocdImage],
  [/^library\/busybox$/, () => image([layers.skeleton, layers.busybox], { Cmd: ['sh'] })],
  [/^library\/alpine$/, () => image(ALPINE, { Cmd: ['/bin/sh'] })],
  [/^library\/(debian|ubuntu)$/, () => image(DEBIAN, { Cmd: ['bash'] })],
  [/^ubi\d/, () => image([...DEBIAN, layers.redHat, layers.trust, layers.curl], { Cmd: ['bash'] })],
  [
    /^alpine\/k8s$/,
    () => image([...ALPINE, layers.curl, layers.kubernetesTools], { WorkingDir: '/apps', Cmd: ['/bin/sh'] }),
  ],
  [
    /^(curlimages|curl)\/curl$/,
    () =>
      image([...ALPINE, layers.curl, layers.curlUser], {
        User: 'curl_user',
        WorkingDir: '/home/curl_user',
        Entrypoint: ['/entrypoint.sh'],
        Cmd: ['curl'],
      }),
  ],
];

/** Whether a tag of Argo CD is this release or a later one. A tag without a version, such as latest, is the newest. */
export function isAtLeast(tag: string, major: number, minor: number): boolean {
  const [, tagMajor = Infinity, tagMinor = 0] = /(\d+)\.(\d+)/.exec(tag)?.map(Number) ?? [];
  return tagMajor > major || (tagMajor === major && tagMinor >= minor);
}

/** 2.8 dropped the plugins in argocd-cm, and 2.13 changed the plugin protocol. No release stands in across those. */
function releaseFor(tag: string): ArgocdRelease | undefined {
  if (isAtLeast(tag, 3, 3)) return '3.4.3';
  if (isAtLeast(tag, 2, 13)) return '3.1.9';
  return isAtLeast(tag, 2, 8) ? '2.12.3' : undefined;
}

function argocdImage(tag: string): Image | undefined {
  const release = releaseFor(tag);
  if (!release) return undefined;
  const helm = isAtLeast(tag, 3, 5) ? 'main' : 'helm3';
  return image(
    [
      ...DEBIAN,
      layers.argocdBase,
      layers.trust,
      layers.tool('kustomize', program('kustomize'), '/usr/local/bin/kustomize'),
      layers.tool(`helm-${helm}`, program('helm', helm), '/usr/local/bin/helm'),
      layers.tool(`argocd-${release}`, program('argocd', `argocd-${release}`), '/usr/local/bin/argocd'),
      // Argo CD's Helm chart runs `cp --update=none`, which the image knows from 2.12 on and Debian 12 does not.
      ...(isAtLeast(tag, 2, 12) ? [layers.tool('cp', program('cp'), '/usr/bin/cp')] : []),
    ],
    { User: '999', WorkingDir: '/home/argocd', Entrypoint: ['/usr/bin/tini', '--'] },
  );
}

function standInFor(reference: string): Image | undefined {
  if (reference.includes('@')) return undefined;
  const { repository, tag } = parseReference(reference);
  return STAND_INS.find(([pattern]) => pattern.test(repository))?.[1](tag);
}

const pushes = new Map<string, Promise<void>>();

export const hasStandIn = (reference: string): boolean => pushes.has(reference) || standInFor(reference) !== undefined;

/** A test that makes an image of its own gives it as `own`. */
export function pushStandIn(reference: string, own?: Image): Promise<void> {
  if (!pushes.has(reference)) pushes.set(reference, pushImage(reference, own ?? standInFor(reference)!));
  return pushes.get(reference)!;
}

export function pushPauseImage(): Promise<void> {
  const parts = [layers.skeleton, layers.tool('sleep', '/usr/bin/sleep', '/pause')];
  return pushImage(PAUSE_IMAGE, image(parts, { User: '65535', Entrypoint: ['/pause', 'infinity'] }));
}
