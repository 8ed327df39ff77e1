// How an init container puts one tool into a volume. The user's text reaches it only as variables and arguments.

import { type Architecture, ARCHITECTURES, forArchitecture, type Tool } from '../../model/plugin/sidecar-request.ts';
import type { Named } from '../../model/pod/items.ts';

/** Where the init container mounts the tool's volume. */
export const STAGING_DIRECTORY = '/cmp-tool';

export const DOWNLOAD_IMAGE = 'curlimages/curl:8.16.0';

// The volume outlives a restart of the node, and the tool gets its name only after it has passed the check.
// No variable is written with braces, which Flux and envsubst would fill in once "fix" has put the script into Git.
const DOWNLOAD_SCRIPT = `fail() { echo "Cannot install $TOOL: $1" >&2; exit 1; }
cd ${STAGING_DIRECTORY}
if [ ! -x "$TOOL" ]; then
  case $(uname -m) in
    x86_64) url=$URL_AMD64 sum=$SHA256_AMD64 file=$FILE_AMD64 ;;
    aarch64) url=$URL_ARM64 sum=$SHA256_ARM64 file=$FILE_ARM64 ;;
    *) url= sum= file= ;;
  esac
  [ -n "$sum" ] || fail "its definition has no sha256 for $(uname -m) nodes."
  curl -fsSL --globoff --retry 3 --connect-timeout 30 -o .download --url "$url" || fail "the download failed."
  found=$(sha256sum .download | cut -d ' ' -f 1)
  [ "$found" = "$sum" ] || fail "the download has the sha256 $found, but its definition says $sum."
  if [ -n "$file" ]; then
    tar -xzOf .download "$file" > .file && [ -s .file ] || fail "the download is no .tar.gz with the file $file."
    mv -f .file .download
  fi
  chmod 755 .download
  mv -f .download "$TOOL"
fi
`;

/** The kubelet replaces `$(NAME)` in variables and arguments, and reads `$$` as `$` (third_party/forked/golang/expansion). */
function literal(text: string): string {
  return text.replaceAll('$', () => '$$');
}

function variable(name: string, value: string | undefined): Named {
  // The API server drops an empty value.
  return value ? { name, value: literal(value) } : { name };
}

function variablesOn(architecture: Architecture, { url, sha256, path }: Tool): Named[] {
  const suffix = architecture.toUpperCase();
  const sum = forArchitecture(sha256, architecture)?.replace('sha256:', '').toLowerCase();
  return [
    variable(`URL_${suffix}`, sum && forArchitecture(url, architecture)),
    variable(`SHA256_${suffix}`, sum),
    variable(`FILE_${suffix}`, sum && forArchitecture(path, architecture)),
  ];
}

/** `network` has the variables for a proxy and a CA. A later one wins over an earlier one of the same name. */
export function downloadCommand(tool: Tool, network: readonly Named[]): { command: string[]; env: Named[] } {
  // curl reads this one in lower case only (curl 8.16.0, lib/url.c).
  const lowerCase = network
    .filter(({ name }) => name === 'HTTP_PROXY')
    .map((each) => ({ ...each, name: 'http_proxy' }));
  return {
    command: ['sh', '-ec', DOWNLOAD_SCRIPT],
    env: [
      variable('TOOL', tool.name),
      ...ARCHITECTURES.flatMap((each) => variablesOn(each, tool)),
      ...lowerCase,
      ...network,
    ],
  };
}

/** `-f` replaces a read-only copy from before a restart. */
export function copyCommand(from: string, to: string): { command: string[] } {
  return { command: ['cp', '-f', literal(from), to] };
}
