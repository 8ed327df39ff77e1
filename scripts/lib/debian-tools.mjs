// Unpacks the programs that the tests need from apt into .cache/debian. It needs no root, and starts no service.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';

const FOLDER = resolve('.cache/debian');

/** conda-forge has no busybox, and an installed one is often the static build, whose shell ignores PATH. */
export function ensureSandboxTools() {
  unpack('bwrap', [['busybox', 'bubblewrap']]);
}

/** conda-forge's Prometheus comes without it. It has a package of its own since Debian 13. */
export function ensurePromtool() {
  unpack('promtool', [['promtool'], ['prometheus']]);
}

/** umoci is what the reader of images is compared with. */
export function ensureImageTools() {
  unpack('umoci', [['umoci', 'zstd']]);
}

/** Unpacks the first of these sets of packages that apt has, unless the program is there already. */
function unpack(program, alternatives) {
  if (existsSync(`${FOLDER}/usr/bin/${program}`) || !existsSync('/usr/bin/apt-get')) return;

  console.log(`Unpacking ${program} from apt into .cache/debian...`);
  mkdirSync(`${FOLDER}/lists/partial`, { recursive: true });
  const run = (command, ...args) => spawnSync(command, args, { cwd: FOLDER, stdio: 'ignore' }).status === 0;
  const download = (...options) => alternatives.some((packages) => run('apt-get', ...options, 'download', ...packages));
  // The machine's own package lists may be absent or stale, and only root can renew them.
  const ownLists = ['-o', `Dir::State::Lists=${FOLDER}/lists`, '-o', `Dir::Cache=${FOLDER}`];
  if (!download() && !(run('apt-get', ...ownLists, 'update') && download(...ownLists))) {
    console.log(`apt-get could not download it. The tests that need ${program} may be skipped.`);
    return;
  }
  for (const file of readdirSync(FOLDER).filter((name) => name.endsWith('.deb'))) {
    run('dpkg-deb', '-x', file, '.');
    rmSync(`${FOLDER}/${file}`);
  }
}
