import { memoized } from '../model/lookup.ts';
import { baseName, DEFAULT_PATH, parentsOf } from '../model/paths.ts';
import type { Image, Presence } from '../model/pod/image.ts';
import type { ImageListing, ListedFile } from '../model/pod/image-listing.ts';
import { namesCredential } from '../text/credentials.ts';
import { isKnown, UNKNOWN } from '../text/unknown.ts';
import { Accounts } from './accounts.ts';
import { BUSYBOX_PROGRAMS } from './base-programs.ts';
import type { ImageConfig, ImageContents } from './contents.ts';
import { isOnUsualPath } from './layout.ts';
import { agreed, PlatformListing } from './listing.ts';

// The runtime mounts or creates these. containerd v1.7, pkg/cri/server/container_create_linux.go, and CRI-O, which also
// writes /etc/passwd and mounts /run.
const FROM_RUNTIME =
  /^\/(?:(?:proc|sys|dev)(?:\/|$)|etc(?:\/(?:hosts|hostname|resolv\.conf|mtab|passwd|group))?$|(?:var$|(?:var\/)?run(?!\/argocd(?:\/|$))(?:\/|$)))/;

/** Where Go and OpenSSL look for the certificate authorities. Go 1.24, src/crypto/x509/root_linux.go. */
export const CA_PATHS = ['/etc/ssl/certs', '/etc/pki/tls', '/etc/ssl/ca-bundle.pem', '/etc/ssl/cert.pem'];

const APPLETS = new Set(BUSYBOX_PROGRAMS);

/** The setuid programs that distributions ship, which write no file of the caller's choice. */
const USUAL_SETUID =
  /\/(?:su|u?mount|g?passwd|chsh|chfn|chage|newgrp|expiry|ping6?|ssh-keysign|unix_chkpwd|pam_timestamp_check|userhelper|dbus-daemon-launch-helper)$/;

/** The programs, such as sudo, through which any user may write as another. */
export const setuidHelpers = memoized(({ entries }: ImageContents): string[] => {
  const helpers: string[] = [];
  for (const [path, { type, mode }] of entries)
    if (type === 'file' && (mode & 0o4000) !== 0 && !USUAL_SETUID.test(path)) helpers.push(path);
  return helpers;
});

function hasProgram(listing: ImageListing, name: string): boolean {
  return DEFAULT_PATH.split(':').some((directory) => listing.stat(`${directory}/${name}`) !== 'absent');
}

/** Without a PATH, the runtime sets the usual one. A credential is unknown, so that it is never printed. */
function variablesOf({ env }: ImageConfig): Map<string, string> {
  const variables = new Map([['PATH', DEFAULT_PATH]]);
  for (const entry of env) {
    const [name = ''] = entry.split('=', 1);
    variables.set(name, name === entry || namesCredential(name) ? UNKNOWN : entry.slice(name.length + 1));
  }
  return variables;
}

function commonVariables(configs: readonly ImageConfig[]): Map<string, string> {
  const all = configs.map(variablesOf);
  const names = new Set(all.flatMap((variables) => [...variables.keys()]));
  return new Map([...names].map((name) => [name, agreed(all, (variables) => variables.get(name)) ?? UNKNOWN]));
}

function commonList(configs: readonly ImageConfig[], field: 'entrypoint' | 'cmd'): readonly string[] | undefined {
  return agreed(configs, (config) => JSON.stringify(config[field])) === undefined ? undefined : configs[0]?.[field];
}

/** Whether a user can write to a file, or make it writable. Undefined where that depends on the user's groups. */
function mayChange({ mode, owner }: ListedFile, user: number): boolean | undefined {
  if (mode === undefined || owner === undefined) return undefined;
  if (owner === user) return (mode & 0o200) !== 0 || undefined;
  return (mode & 0o002) !== 0 || ((mode & 0o020) === 0 ? false : undefined);
}

/** False only if no directory above the path is writable either, as the user could replace what is below one. */
function isWritable(listing: ImageListing, path: string, user: number): boolean | undefined {
  const real = listing.realPath(path);
  if (!isKnown(real)) return undefined;
  const answers = [...new Set([real, ...parentsOf(real), ...parentsOf(path), '/'])].flatMap((each) => {
    const file = listing.stat(each);
    return file === 'absent' ? [] : [file === 'unknown' ? undefined : mayChange(file, user)];
  });
  if (answers[0] === true) return true;
  return answers.every((answer) => answer === false) ? false : undefined;
}

function shellOf(listing: ImageListing): Image['sh'] {
  const name = baseName(listing.realPath('/bin/sh'));
  return name === 'dash' || name === 'busybox' ? name : undefined;
}

function userOf(written: string | undefined, accounts: Accounts): Pick<Image, 'user' | 'userName' | 'groupOf'> {
  if (written === undefined) return {};
  const [name = '', group] = written.split(':');
  const isNumber = /^\d*$/.test(name);
  return {
    user: isNumber ? Number(name) : accounts.userNamed(name),
    userName: isNumber ? undefined : name,
    // Runtimes differ on whether the group of USER still counts once the kubelet has named a user.
    groupOf: (user) => (group === undefined ? accounts.groupOf(user) : undefined),
  };
}

/** The facts that hold on all the given platforms of an image. */
export function readImage(platforms: readonly ImageContents[]): Image {
  const listing = new PlatformListing(platforms);
  const accounts = new Accounts(listing);
  const configs = platforms.map(({ config }) => config);
  const [entrypoint, cmd] = [commonList(configs, 'entrypoint'), commonList(configs, 'cmd')];
  const env = commonVariables(configs);
  const hasBusybox = hasProgram(listing, 'busybox');
  const canBecomeRoot = platforms.some((contents) => setuidHelpers(contents).length > 0);
  const holds = (path: string): Presence => {
    if (FROM_RUNTIME.test(path)) return 'unknown';
    const file = listing.lstat(path);
    if (file !== 'absent') return file === 'unknown' ? file : 'present';
    // Some builds of busybox run their applets from the shell, with no link for them.
    const mayBeApplet = hasBusybox && isOnUsualPath(path) && APPLETS.has(baseName(path));
    return mayBeApplet ? 'unlikely' : 'absent';
  };
  return {
    proven: true,
    listing,
    ...userOf(
      agreed(configs, ({ user }) => user),
      accounts,
    ),
    env,
    // ENTRYPOINT [""] is none. containerd v1.7, pkg/cri/opts/spec_opts.go (WithProcessArgs).
    entrypoint: cmd && (entrypoint?.length === 1 && entrypoint[0] === '' ? [] : entrypoint),
    cmd,
    workingDirectory: agreed(configs, ({ workingDirectory }) => workingDirectory || '/'),
    volumes: configs.flatMap(({ volumes }) => volumes),
    sh: shellOf(listing),
    hasCaBundle:
      env.has('SSL_CERT_FILE') || env.has('SSL_CERT_DIR') || CA_PATHS.some((path) => listing.stat(path) !== 'absent'),
    linksRun: listing.realPath('/var/run') === '/run',
    holds,
    homeOf: (user) => accounts.homeOf(user),
    writable(path, user) {
      const answer = isWritable(listing, path, user);
      return canBecomeRoot || FROM_RUNTIME.test(path) ? answer || undefined : answer;
    },
  };
}
