import { ACCESS } from './access.ts';
import { APPLICATIONS } from './applications.ts';
import type { Forms } from './build.ts';
import { CHANGES } from './changes.ts';
import { COMMANDS } from './commands.ts';
import { FAILURES } from './failures.ts';
import { IMAGES } from './images.ts';
import { INSTALLATION } from './installation.ts';
import { OUTPUT } from './output.ts';
import { SIDECARS } from './sidecars.ts';
import { TOOLS } from './tools.ts';
import { VARIABLES } from './variables.ts';
import { VAULT } from './vault.ts';
import { WIRING } from './wiring.ts';

export const FORMS: Forms = {
  ...APPLICATIONS,
  ...CHANGES,
  ...COMMANDS,
  ...FAILURES,
  ...IMAGES,
  ...INSTALLATION,
  ...OUTPUT,
  ...SIDECARS,
  ...TOOLS,
  ...VARIABLES,
  ...ACCESS,
  ...VAULT,
  ...WIRING,
};
