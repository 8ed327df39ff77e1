import { Ajv, type ValidateFunction } from 'ajv';
import schema from '../../schemas/config.schema.json' with { type: 'json' };

export const validate: ValidateFunction = new Ajv({ allowUnionTypes: true }).compile(schema);
