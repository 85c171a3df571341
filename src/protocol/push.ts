/** What a sender and a receiver of push notifications agree on, beyond §4.3.3. */

/**
 * On a card, says that each notification is signed. `params.issuer` is the JWT's `iss`, and serves the keys at
 * `JWKS_PATH`.
 */
export const SIGNED_PUSH_EXTENSION = "urn:errand:signed-push:v1";
export const JWKS_PATH = "/.well-known/jwks.json";

/** The headers that carry the notification token. A2A 0.3 receivers know only the second. */
export const TOKEN_HEADERS = ["a2a-notification-token", "x-a2a-notification-token"] as const;
/** Holds the JWT, since `Authorization` belongs to the config's own `authentication`. */
export const SIGNATURE_HEADER = "errand-notification-signature";
export const SIGNATURE_TYPE = "a2a-push+jwt";
export const SIGNATURE_LIFETIME_SECONDS = 300;

/** A challenge is a GET of the webhook's URL with this query parameter, and passes if the body is its value. */
export const CHALLENGE_PARAMETER = "validationToken";

/** A metadata key on an update or a Task that was too large to push. The receiver reads the content with GetTask. */
export const CONTENT_OMITTED = "contentOmitted";

/** The claims of a notification's JWT. Each delivery attempt has its own JWT, with a new `jti` and `iat`. */
export interface NotificationClaims {
  iss: string;
  /** The webhook's URL, exactly as it was registered. */
  aud: string;
  iat: number;
  exp: number;
  jti: string;
  taskId: string;
  configId: string;
  /**
   * The event's number in the task's log. It increases for each config, with gaps. A redelivery has the same number.
   */
  seq: number;
  /** In lower-case hex. */
  request_body_sha256: string;
}
