import type { Binary } from '../../model/pod/image-listing.ts';
import { listedOrigin } from '../../model/pod/image-file.ts';
import { runsOn } from '../../model/pod/scheduling.ts';
import { Evidence } from '../../text/evidence.ts';
import { listed, quote, shorten } from '../../text/quote.ts';
import { BINARY_READ_AS_SCRIPT, EXEC_FORMAT } from '../error-patterns.ts';
import { sidecarWithProgram } from '../examples/images.ts';
import type { Rule } from '../rule.ts';
import { capitalised, runLabel } from '../wording.ts';

function isForeign({ platform, architecture }: Binary): boolean {
  return architecture !== undefined && !runsOn(platform, architecture);
}

export const programWrongArchitecture: Rule = {
  id: 'program-wrong-architecture',
  severity: 'warning',
  summary: 'An image holds a program that is compiled for another processor than the image is.',
  symptom: 'exec format error; cannot execute binary file',
  errors: {
    usual: [EXEC_FORMAT],
    possible: [BINARY_READ_AS_SCRIPT],
    fix: 'Compare the architecture of the program with that of the node, and install the build for the node.',
  },
  example: {
    failing: sidecarWithProgram('ytt', { elf: 'arm64' }),
    passing: sidecarWithProgram('ytt', { elf: 'amd64' }),
  },
  *call({ resolution, run, command, name }) {
    const file = resolution.state === 'found' ? resolution.found.file : undefined;
    const binaries = (file && listedOrigin(file)?.binaries) ?? [];
    const [first] = binaries;
    // A pod that names no architecture usually runs on only one, and it may be the one that works.
    if (!first || !binaries.every(isForeign)) return;
    const platforms = listed(binaries.map(({ platform }) => platform));
    yield {
      at: command.ref,
      subject: name,
      evidence: Evidence.assumed(`the nodes do not emulate ${first.architecture}`),
      message: `${capitalised(runLabel(run))} runs ${quote(command.text)}, which is compiled for ${first.architecture}, although image ${shorten(file?.imageOf?.imageName ?? '', 80)} is for ${platforms}: "exec format error".`,
      fix: 'In the build of that image, choose the download by TARGETARCH.',
    };
  },
};
