import "./styles/index.css";

export { ConfirmPage } from "./confirm.tsx";
export { ReviewPage } from "./page.tsx";
