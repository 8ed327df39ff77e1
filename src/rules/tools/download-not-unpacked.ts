import { binaryOf } from '../../programs/build.ts';
import { quote } from '../../text/quote.ts';
import { BINARY_READ_AS_SCRIPT, EXEC_FORMAT } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';

const URL = 'https://example.com/helmfile_linux_amd64.tar.gz';
const HELMFILE = { generate: ['helmfile', 'template'], tools: ['helmfile'] };

export const downloadNotUnpacked: Rule = {
  id: 'download-not-unpacked',
  severity: 'warning',
  summary: 'An archive is saved under the name of the program in it, and run as if it were that program.',
  symptom: 'exec format error; cannot execute binary file',
  errors: {
    possible: [EXEC_FORMAT, BINARY_READ_AS_SCRIPT],
    fix: 'Unpack the archive, and install the program that is in it.',
  },
  example: {
    failing: { ...HELMFILE, install: `curl -fsSL -o /tools/helmfile ${URL}\nchmod +x /tools/helmfile` },
    passing: { ...HELMFILE, install: `curl -fsSL ${URL} | tar -xz -C /tools helmfile` },
  },
  *call(call) {
    const file = call.resolution.state === 'found' ? binaryOf(call) : undefined;
    if (!file?.writer || !/\.(?:tar\.\w{2,3}|tgz|zip|gz|deb|rpm)$/.test(file.url ?? '')) return;
    yield {
      at: file.writer.ref,
      subject: call.name,
      evidence: 'risk',
      message: `${quote(call.name)} is an archive that ${containerLabel(file.writer.container)} downloads and never unpacks, so running it gives "exec format error".`,
      fix: 'Unpack it with tar or unzip, and mount the program that is in it.',
    };
  },
};
