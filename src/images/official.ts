import { COMPONENTS } from '../model/argocd/started-pod.ts';
import { RELEASE_TAG } from '../model/argocd/stock.ts';
import { DEFAULT_PATH, isWithin } from '../model/paths.ts';
import { type Image, type Presence, UNKNOWN_IMAGE } from '../model/pod/image.ts';
import { before, parseVersion, since, type Version } from '../model/version.ts';
import { words } from '../text/words.ts';
import { ARGOCD_BASE_PROGRAMS } from './base-programs.ts';
import { isScratchDirectory, linuxLayout } from './layout.ts';
import { type ImageReference, parseReference } from './reference.ts';

const REPOSITORIES = new Set(['quay.io/argoproj/argocd', 'argoproj/argocd', 'ghcr.io/argoproj/argo-cd/argocd']);
const USER = 999;
const HOME = '/home/argocd';

const LOCAL_DIRECTORY = '/usr/local/bin/';
const LOCAL_PROGRAMS = new Set([
  ...COMPONENTS,
  ...words(
    'argocd argocd-k8s-auth helm kustomize entrypoint.sh uid_entrypoint.sh gpg-wrapper.sh git-verify-wrapper.sh',
  ),
]);

const ENV = new Map([
  ['PATH', DEFAULT_PATH],
  ['USER', 'argocd'],
  ['ARGOCD_USER_ID', String(USER)],
  ['DEBIAN_FRONTEND', 'noninteractive'],
]);

// The image is built on Ubuntu, and installs no musl.
const MUSL_LOADER = /^\/lib\/ld-musl-\w+\.so\.1$/;

const PROVEN_LAYOUT = linuxLayout(ARGOCD_BASE_PROGRAMS, 'absent');
const LIKELY_LAYOUT = linuxLayout(ARGOCD_BASE_PROGRAMS, 'unlikely');

/**
 * Whether a path is a certificate or key that the user must supply. The image has only the CA bundle and the public
 * root certificates, whose file names all contain a capital letter.
 */
function isUserCertificate(path: string): boolean {
  if (path.startsWith('/app/config/tls/')) return true;
  if (!/^\/(?:etc|app|var\/lib)\/.*\.(?:crt|pem|key|cer)$/.test(path)) return false;
  return !/^\/etc\/ssl\/certs\/(?:ca-certificates\.crt|(?=.*[A-Z]).*\.pem)$/.test(path);
}

// Up to 2.3 the image had these too.
const OLD_PROGRAM = /^\/usr\/local\/bin\/(?:helm2|ks|aws)$/;

// git and gpg only recommend these, and from 3.4 on the image installs no recommended package.
const RECOMMENDED_PROGRAM = /^(?:\/usr)?\/s?bin\/(?:patch|less|dirmngr)$/;

function holds(path: string, proven: boolean, version: Version | undefined): Presence {
  if (before(version, '2.4') && OLD_PROGRAM.test(path)) return 'present';
  if (since(version, '3.4') && RECOMMENDED_PROGRAM.test(path)) return 'unlikely';
  if (isUserCertificate(path)) return proven ? 'absent' : 'unlikely';
  if (MUSL_LOADER.test(path)) return proven ? 'absent' : 'unlikely';
  // These programs exist only in this directory, so a volume mounted over it hides them.
  if (path.startsWith(LOCAL_DIRECTORY) && LOCAL_PROGRAMS.has(path.slice(LOCAL_DIRECTORY.length))) return 'present';
  if (isWithin(path, '/app') || /^\/home\/argocd\/\.(?:bash\w+|profile)$/.test(path)) return 'unknown';
  return (proven ? PROVEN_LAYOUT : LIKELY_LAYOUT)(path);
}

/** Whether a reference names Argo CD's own image, or a mirror of it. */
export function isOfficialReference(reference: string): boolean {
  const { repository } = parseReference(reference);
  return REPOSITORIES.has(repository) || repository.endsWith('/argoproj/argocd');
}

/**
 * Facts about quay.io/argoproj/argocd. A mirror probably has the same contents, but that is not proved.
 * Argo CD v3.5.1, Dockerfile.
 */
export function officialImage(
  { repository, tag }: ImageReference,
  assumedVersion: Version | undefined,
): Image | undefined {
  const original = REPOSITORIES.has(repository);
  const tagged = parseVersion(tag);
  if (!original && !(repository.endsWith('/argoproj/argocd') && tagged)) {
    // A private rebuild may hold anything, but its tag still tells the release.
    const release = /\/argo-?cd$/.test(repository) ? parseVersion(/^v[23]\.\d+\.\d+/.exec(tag)?.[0] ?? '') : undefined;
    return release === undefined ? undefined : { ...UNKNOWN_IMAGE, argocdVersion: release };
  }
  const version = tagged ?? assumedVersion;
  // These facts match the Dockerfiles of Argo CD 2.4 to 3.6.
  const isOfficial = original && !before(version, '2.4') && !since(version, '3.7');
  // A tag such as latest may be any release, or an unreleased build.
  const proven = isOfficial && (version !== undefined || tag === RELEASE_TAG);
  return {
    proven,
    isOfficial,
    argocdVersion: version,
    user: USER,
    env: ENV,
    entrypoint: before(version, '2.7') ? [] : ['/usr/bin/tini', '--'],
    workingDirectory: HOME,
    // From 3.2 on the base is Ubuntu 25.04 or later. Debian added pipefail to dash in 0.5.12-7.
    sh: before(version, '2.12') ? 'old-dash' : since(version, '3.2') ? 'new-dash' : 'dash',
    hasCaBundle: true,
    linksRun: true,
    holds: (path) => holds(path, proven, version),
    homeOf: (user) => (user === USER ? HOME : user === 0 ? '/root' : undefined),
    groupOf: (user) => (user === USER ? USER : undefined),
    writable(path, user) {
      if (isScratchDirectory(path)) return true;
      // The home directory is also group-writable, for platforms that assign the uid.
      if (isWithin(path, HOME)) return user === USER || undefined;
      return isWithin(path, '/app') ? undefined : false;
    },
  };
}
