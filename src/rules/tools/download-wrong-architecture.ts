import { allowedArchitectures } from '../../model/pod/scheduling.ts';
import type { Run } from '../../model/run/call.ts';
import { DOWNLOADERS, downloadOf } from '../../programs/download.ts';
import { listed } from '../../text/quote.ts';
import { BINARY_READ_AS_SCRIPT, EXEC_FORMAT } from '../error-patterns.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { capitalised, runLabel } from '../wording.ts';

const ARCHITECTURES = new Map([
  ['amd64', /(?<![a-z\d])(?:amd64|x86[_-]64|x64)(?![a-z\d])/i],
  ['arm64', /(?<![a-z\d])(?:arm64|aarch64)(?![a-z\d])/i],
  ['arm', /(?<![a-z\d])arm(?:v[67]l?|hf)?(?![a-z\d])/i],
  ['s390x', /s390x/],
  ['ppc64le', /ppc64le/],
]);

/** A script that detects the platform, or has URLs for several, probably chooses the right build. */
function mayChooseBuild({ calls, reads, opaque }: Run): boolean {
  const urls = calls.map((call) => downloadOf(call)?.url.text).join(' ');
  return (
    opaque ||
    calls.some(({ name, program }) => !program || /^(?:uname|arch|apk)$/.test(name)) ||
    reads.some(({ name }) => /ARCH|OS|TYPE|PLATFORM/.test(name)) ||
    [...ARCHITECTURES.values()].filter((pattern) => pattern.test(urls)).length > 1
  );
}

function build(architecture: string): Fixture {
  return {
    install: `curl -fsSL -o /tools/ytt https://example.com/ytt-linux-${architecture}`,
    pod: { nodeSelector: { 'kubernetes.io/arch': 'arm64' } },
  };
}

export const downloadWrongArchitecture: Rule = {
  id: 'download-wrong-architecture',
  severity: 'warning',
  summary: 'A download is built for another processor or operating system than the nodes that the pod runs on.',
  symptom: 'exec format error; Syntax error: "(" unexpected',
  errors: {
    possible: [EXEC_FORMAT, BINARY_READ_AS_SCRIPT],
    fix: 'Download the build for the architecture of the nodes, as "uname -m" gives it.',
  },
  example: { failing: build('amd64'), passing: build('arm64') },
  programs: DOWNLOADERS,
  *call(call) {
    const url = downloadOf(call)?.url;
    if (!url || (!call.flow.role.certain && mayChooseBuild(call.run))) return;
    const file = url.text.split('/').slice(3).join('/');
    const system = /(?<![a-z])(?:darwin|macos|windows)(?![a-z])/i.exec(file)?.[0];
    const built = [...ARCHITECTURES].find(([, pattern]) => pattern.test(file))?.[0];
    const allowed = allowedArchitectures(call.run.container.pod);
    if (!system && (!built || allowed.length === 0 || allowed.includes(built))) return;
    const wanted = system ? 'Linux' : listed(allowed, 'or');
    yield {
      at: url.ref,
      subject: system ?? built,
      evidence: 'risk',
      message: `${capitalised(runLabel(call.run))} downloads a build for ${system ?? built}, but the pod runs on ${wanted} nodes: "exec format error".`,
      fix: `Download the ${wanted} build.`,
    };
  },
};
