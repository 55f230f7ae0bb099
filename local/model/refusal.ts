export interface FieldError {
  resource: string;
  code: string;
  field?: string;
  message?: string;
}

/** GitHub saying no, with the status and words that it uses. */
export class Refusal extends Error {
  readonly status: number;
  readonly errors: (FieldError | string)[] | undefined;
  readonly metadata: object | undefined;

  constructor(status: number, message: string, errors?: (FieldError | string)[]) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

export function found<T>(value: T | undefined, message = "Not Found"): T {
  if (value === undefined) throw new Refusal(404, message);
  return value;
}

export function invalid(resource: string, message: string, field?: string): Refusal {
  return new Refusal(422, "Validation Failed", [{ resource, code: "custom", field, message }]);
}

/** GitHub counts code points. */
export function isLongerThan(text: string, most: number): boolean {
  return text.length > most && Array.from(text.slice(0, 2 * most + 2)).length > most;
}

export function limitLength(resource: string, field: string, text: string | null | undefined, most: number): void {
  if (text && isLongerThan(text, most)) {
    throw invalid(resource, `${field} is too long (maximum is ${most} characters)`, field);
  }
}

export function requireText(resource: string, field: string, text: string, most: number): void {
  if (text.trim() === "") throw invalid(resource, `${field} cannot be blank`, field);
  limitLength(resource, field, text, most);
}
