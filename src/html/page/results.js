export const resultCards = () => [];
