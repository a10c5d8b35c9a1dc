import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { SETTINGS } from "./definitions.ts";

const DURATION = /^(0|( *\d{1,6} *(s|seconds?|min|minutes?|h|hours?|d|days?|weeks?))+)$/i;

/** The name of one of Damson's settings, in any letter case. */
export function ownSetting(name: string | undefined): string | undefined {
  const lowercase = name?.toLowerCase();
  return lowercase !== undefined && Object.hasOwn(SETTINGS, lowercase) ? lowercase : undefined;
}

export function isDuration(value: string): boolean {
  return DURATION.test(value);
}

/** Checks a value as PostgreSQL checks its own, and spells it as SHOW would. */
export function canonicalValue(name: string, value: string): string {
  const setting = SETTINGS[name];
  if (value === setting.default) return value;
  const lowercase = value.toLowerCase();
  const invalid = (message: string, hint?: string): SqlError =>
    new SqlError(SQLSTATE.invalidParameterValue, message, { hint });
  const invalidValue = `invalid value for parameter "${name}": "${value}"`;
  switch (setting.kind) {
    case "string":
      if (name === "history_retention" && !isDuration(value))
        throw invalid(invalidValue, "Give a time such as '36 hours' or '7 days'.");
      return value;
    case "bool":
      if (/^(on|1|t(r(ue?)?)?|y(es?)?)$/.test(lowercase)) return "on";
      if (/^(off?|0|f(a(l(se?)?)?)?|no?)$/.test(lowercase)) return "off";
      throw invalid(`parameter "${name}" requires a Boolean value`);
    case "enum":
      if (setting.values.includes(lowercase)) return lowercase;
      throw invalid(invalidValue, `Available values: ${setting.values.join(", ")}.`);
    case "integer": {
      const number = Math.round(Number(value));
      if (value.trim() === "" || !Number.isFinite(number)) throw invalid(invalidValue);
      if (number >= setting.min && number <= setting.max) return String(number);
      throw invalid(`${number} is outside the valid range for parameter "${name}" (${setting.min} .. ${setting.max})`);
    }
  }
}
