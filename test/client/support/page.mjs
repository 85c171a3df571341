// What a page imports, for the bundler to resolve as it would for a user.
export * from "errand/client";
