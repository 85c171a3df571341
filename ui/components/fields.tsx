import { Eye, EyeOff } from "lucide-react";
import { type ComponentProps, type ReactNode, useId, useState } from "react";
import { IconButton } from "./basics.tsx";

interface InputProps extends Omit<ComponentProps<"input">, "onChange"> {
  value: string;
  onChange(value: string): void;
  /** Masks the value, unless it only names a variable. */
  secret?: boolean;
}

export function Input({ onChange, secret = false, ...rest }: InputProps): ReactNode {
  const [shown, setShown] = useState(false);
  const isMasked = secret && !shown && !/^(\w+ )?\{\{[^{}]*\}{0,2}$/.test(rest.value);
  return (
    <span className="input">
      <input
        type={isMasked ? "password" : "text"}
        spellCheck={false}
        autoComplete="off"
        onChange={({ target }) => onChange(target.value)}
        {...rest}
      />
      {secret && (
        <IconButton icon={shown ? EyeOff : Eye} label={shown ? "Hide" : "Show"} onClick={() => setShown(!shown)} />
      )}
    </span>
  );
}

interface SelectProps<Value> extends Omit<ComponentProps<"select">, "onChange" | "value"> {
  value: Value;
  options: readonly (readonly [value: Value, label: string])[];
  onChange(value: Value): void;
}

export function Select<Value extends string>({ options, onChange, ...rest }: SelectProps<Value>): ReactNode {
  return (
    <select onChange={({ target }) => onChange(target.value as Value)} {...rest}>
      {options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

/** A control with its label above it. `children` gives the control the id. */
export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: ReactNode;
  children: (id: string) => ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function TextField({ label, hint, ...rest }: InputProps & { label: string; hint?: ReactNode }): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(id) => <Input id={id} {...rest} />}
    </Field>
  );
}

export function SelectField<Value extends string>({
  label,
  hint,
  ...rest
}: SelectProps<Value> & { label: string; hint?: ReactNode }): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(id) => <Select id={id} {...rest} />}
    </Field>
  );
}

export function Checkbox({
  label,
  checked,
  onChange,
  bare = false,
}: {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
  bare?: boolean;
}): ReactNode {
  return (
    <label className="checkbox">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      <span className={bare ? "unseen" : undefined}>{label}</span>
    </label>
  );
}

export function Form({
  onSubmit,
  ...rest
}: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit(): void }): ReactNode {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    />
  );
}

/** A button that opens the browser's file chooser. */
export function FileButton({
  accept,
  onFiles,
  multiple,
  children,
  className = "button plain",
}: {
  accept?: string;
  multiple?: boolean;
  className?: string;
  onFiles(files: File[]): void;
  children: ReactNode;
}): ReactNode {
  return (
    <label className={className}>
      {children}
      <input
        type="file"
        className="unseen"
        accept={accept}
        multiple={multiple}
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          target.value = "";
        }}
      />
    </label>
  );
}
