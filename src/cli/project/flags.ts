export interface GenerateFlags {
  out: string;
  force?: boolean;
  durable?: boolean;
  name?: string;
  description?: string;
  card?: string;
}
