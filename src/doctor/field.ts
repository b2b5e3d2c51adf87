// Reads protobuf's JSON form as Envoy does: either spelling of a field, and an enum by name or number.

/** The steps of each dotted path, in both spellings. The paths are written in our source, so they are few. */
const STEPS = new Map<string, readonly (readonly [snake: string, camel: string])[]>();

function stepsOf(path: string): readonly (readonly [snake: string, camel: string])[] {
  const steps = STEPS.get(path) ?? path.split(".").map((name) => [name, camelCase(name)] as const);
  STEPS.set(path, steps);
  return steps;
}

export function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function memberOf(value: unknown, key: string): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
}

/** One value in Envoy's config, perhaps absent. A value of the wrong type reads as absent. */
export class Field {
  constructor(
    private readonly value: unknown,
    /** The named things that hold this value, such as `listener "agents" > filter "waybill"`. */
    readonly where = "",
  ) {}

  /** Follows a dotted path of field names. */
  get(path: string): Field {
    let { value } = this;
    for (const [snake, camel] of stepsOf(path)) value = memberOf(value, snake) ?? memberOf(value, camel);
    return new Field(value, this.where);
  }

  /** A map's entry, whose key has one spelling. */
  entry(key: string): Field {
    return new Field(memberOf(this.value, key), this.where);
  }

  or(other: Field): Field {
    return this.isSet ? this : other;
  }

  /** The same value, as a step of `where`. Quoting keeps a name on one line. */
  as(kind: string, name: string | number): Field {
    const step = `${kind} ${JSON.stringify(name)}`;
    return new Field(this.value, this.where ? `${this.where} > ${step}` : step);
  }

  /** Each item of a list as a step of `where`, by its name or else its position from 1. */
  named(kind: string): Field[] {
    return this.items.map((item, index) => item.as(kind, item.name || index + 1));
  }

  get isSet(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get isList(): boolean {
    return Array.isArray(this.value);
  }

  /** The same for two fields that hold one mapping or list, as after a YAML alias. A scalar has none. */
  get identity(): object | undefined {
    return typeof this.value === "object" ? (this.value ?? undefined) : undefined;
  }

  get entries(): [key: string, value: Field][] {
    return Object.entries(this.identity ?? {}).map(([key, value]) => [key, new Field(value, this.where)]);
  }

  /** Envoy takes a lone item for a list of one. */
  get items(): Field[] {
    return this.isSet ? [this.value].flat().map((item) => new Field(item, this.where)) : [];
  }

  get values(): Field[] {
    return Object.values(this.value ?? {}).map((value) => new Field(value, this.where));
  }

  get text(): string | undefined {
    return typeof this.value === "object" ? undefined : this.value?.toString();
  }

  get texts(): string[] {
    return this.items.flatMap(({ text }) => text ?? []);
  }

  get name(): string {
    return this.entry("name").text ?? "";
  }

  get flag(): boolean | undefined {
    // Envoy's YAML parser knows the booleans of YAML 1.1.
    return this.isSet ? /^(true|yes|y|on)$/i.test(this.text ?? "") : undefined;
  }

  get number(): number | undefined {
    return this.text === undefined ? undefined : Number.parseFloat(this.text);
  }

  get seconds(): number | undefined {
    if (!this.isSet) return undefined;
    return this.number ?? (this.get("seconds").number ?? 0) + (this.get("nanos").number ?? 0) / 1e9;
  }

  /** `names` are in the order of their numbers, so the first is the default. */
  choice(names: readonly string[]): string {
    const text = (this.text ?? "0").toUpperCase();
    return names[Number(text)] ?? names.find((name) => name === text) ?? JSON.stringify(text);
  }

  /** The content of an `Any`, or of the `TypedStruct` in it. `type` is the message's name without its package. */
  unpack(): { type: string; config: Field } {
    const shortName = (url: Field): string => url.text?.split(".").at(-1) ?? "";
    const type = shortName(this.entry("@type"));
    if (type !== "TypedStruct") return { type, config: this };
    return { type: shortName(this.get("type_url")), config: this.get("value") };
  }

  /** Every scalar below, with its key. YAML aliases can form a cycle, so each object is visited once. */
  *leaves(): Generator<[key: string, text: string]> {
    const objects = new Set([this.value ?? {}]);
    for (const object of objects) {
      for (const [key, value] of Object.entries(object)) {
        if (typeof value !== "object") yield [key, String(value)];
        else if (value !== null) objects.add(value);
      }
    }
  }
}
