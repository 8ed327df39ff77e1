// npm runs this on install. For `npm install --global git+URL`, which pre-commit uses, it has installed nothing yet.
import { installAndBuild } from './lib/setup.mjs';

for (const setting of ['global', 'location', 'prefix']) delete process.env[`npm_config_${setting}`];
installAndBuild();
